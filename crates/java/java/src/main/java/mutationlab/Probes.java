package mutationlab;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Counts the turns of loops, so that an endless one ends alike on every machine. */
public final class Probes {
    /** The line of the padding at the start of a method. */
    static final int NO_LINE = 65535;

    private static final String OWN_NAME = "mutationlab/Probes";
    private static final Set<String> REACHED = ConcurrentHashMap.newKeySet();
    private static long steps;
    private static long budget = Long.MAX_VALUE;

    private Probes() {}

    /** Called before each jump back. A test that catches the error gets it again at the next. */
    public static void step() {
        if (++steps > budget) {
            throw new Error("the budget of steps is spent");
        }
    }

    /** Called wherever control can enter a line. */
    public static void reach(String line) {
        // Only adding takes a lock.
        if (!REACHED.contains(line)) {
            REACHED.add(line);
        }
    }

    static void restart(long newBudget) {
        steps = 0;
        budget = newBudget;
        REACHED.clear();
    }

    static long steps() {
        return steps;
    }

    static boolean isSpent() {
        return steps > budget;
    }

    /** Each is a class and a line, as in {@code Sum:12}, or {@code Sum~12} if it was entered in its middle. */
    static Set<String> reached() {
        return new TreeSet<>(REACHED);
    }

    static byte[] insert(byte[] bytes, boolean notesLines) {
        ClassNode type = new ClassNode();
        new ClassReader(bytes).accept(type, 0);
        for (MethodNode method : type.methods) {
            insertSteps(method.instructions);
            if (notesLines) {
                insertLines(type.name.replace('/', '.'), method.instructions);
                method.maxStack++;
            }
        }
        ClassWriter writer = new ClassWriter(0);
        type.accept(writer);
        return writer.toByteArray();
    }

    /**
     * Starts each method with an instruction that does nothing, on {@link #NO_LINE}. A mocking library
     * gives a method's first line to the code that it puts in front, which runs for stubbed calls too.
     */
    static byte[] padMethods(byte[] bytes) {
        ClassNode type = new ClassNode();
        new ClassReader(bytes).accept(type, 0);
        for (MethodNode method : type.methods) {
            if (method.instructions.size() > 0) {
                LabelNode start = new LabelNode();
                InsnList padding = new InsnList();
                padding.add(start);
                padding.add(new LineNumberNode(NO_LINE, start));
                padding.add(new InsnNode(Opcodes.NOP));
                method.instructions.insert(padding);
            }
        }
        ClassWriter writer = new ClassWriter(0);
        type.accept(writer);
        return writer.toByteArray();
    }

    private static void insertSteps(InsnList code) {
        List<AbstractInsnNode> jumpsBack = new ArrayList<>();
        for (AbstractInsnNode it : code) {
            if (it instanceof JumpInsnNode jump && code.indexOf(jump.label) < code.indexOf(jump)) {
                jumpsBack.add(jump);
            }
        }
        jumpsBack.forEach(it -> code.insertBefore(it, call("step", "()V")));
    }

    /** A jump may land in the middle of a line, so each label gets one. */
    private static void insertLines(String type, InsnList code) {
        int line = 0;
        boolean isEntry = true;
        boolean isStart = false;
        for (AbstractInsnNode it : code.toArray()) {
            isEntry |= it instanceof LabelNode;
            if (it instanceof LineNumberNode number) {
                line = number.line;
                isStart = true;
            } else if (isEntry && it.getOpcode() >= 0) {
                InsnList probe = new InsnList();
                probe.add(new LdcInsnNode(type + (isStart ? ":" : "~") + line));
                probe.add(call("reach", "(Ljava/lang/String;)V"));
                // A frame names an unfinished object by the label at its NEW.
                if (it.getOpcode() == Opcodes.NEW) {
                    code.insert(it, probe);
                } else {
                    code.insertBefore(it, probe);
                }
                isEntry = false;
                isStart = false;
            }
        }
    }

    private static MethodInsnNode call(String name, String descriptor) {
        return new MethodInsnNode(Opcodes.INVOKESTATIC, OWN_NAME, name, descriptor, false);
    }
}
