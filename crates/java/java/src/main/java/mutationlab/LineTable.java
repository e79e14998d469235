package mutationlab;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodNode;

/** Lists the executable lines of class files: class, method, source file and line. */
final class LineTable {
    /** To load {@code this}, call the superclass, and return. */
    private static final int BARE_CONSTRUCTOR = 3;

    private LineTable() {}

    /** Takes the table of class files, and the file for the result. */
    public static void main(String[] arguments) throws IOException {
        List<String> rows = new ArrayList<>();
        for (String[] row : Tables.read(arguments[0])) {
            rows.addAll(of(Files.readAllBytes(Path.of(row[0]))));
        }
        Tables.append(arguments[1], rows);
    }

    static List<String> of(byte[] bytes) {
        ClassNode type = new ClassNode();
        new ClassReader(bytes).accept(type, 0);
        String file = type.name.substring(0, type.name.lastIndexOf('/') + 1) + type.sourceFile;
        List<String> rows = new ArrayList<>();
        for (MethodNode method : type.methods) {
            List<Integer> lines = Arrays.stream(method.instructions.toArray())
                    .filter(LineNumberNode.class::isInstance)
                    .map(it -> ((LineNumberNode) it).line)
                    .distinct()
                    .toList();
            if (!isImplicit(type, method, lines.size())) {
                String name = type.name.replace('/', '.');
                lines.forEach(it -> rows.add(Tables.row(name, method.name + method.desc, file, it)));
            }
        }
        return rows;
    }

    /** What the compiler adds bears the line of the class, which holds no code. */
    private static boolean isImplicit(ClassNode type, MethodNode method, int lines) {
        long instructions = Arrays.stream(method.instructions.toArray())
                .filter(it -> it.getOpcode() >= 0)
                .count();
        boolean isSynthetic = ((type.access | method.access) & Opcodes.ACC_SYNTHETIC) != 0;
        String signature = method.name + method.desc;
        return isSynthetic && !method.name.startsWith("lambda$")
                || method.name.equals("<init>") && lines == 1 && instructions == BARE_CONSTRUCTOR
                || signature.equals("values()[L" + type.name + ";") && isEnum(type)
                || signature.equals("valueOf(Ljava/lang/String;)L" + type.name + ";") && isEnum(type);
    }

    private static boolean isEnum(ClassNode type) {
        return (type.access & Opcodes.ACC_ENUM) != 0;
    }
}
