package mutationlab;

import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.LocalVariable;
import com.sun.jdi.Location;
import com.sun.jdi.StackFrame;
import com.sun.jdi.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** The states in which one test runs each line. */
final class Trace {
    /** A line that shows nothing new for so many runs in a row is watched no longer. */
    static final int PATIENCE = 1000;

    private final int depth;
    private final int cap;
    private final StateHasher hasher = new StateHasher();
    private final Map<String, Line> lines = new TreeMap<>();
    private final Set<String> reads = new TreeSet<>();

    private static final class Line {
        private final Set<Long> states = new TreeSet<>();
        private int hits;
        private int repeats;
    }

    Trace(int depth, int cap) {
        this.depth = depth;
        this.cap = cap;
    }

    /** {@code place} is the file and the line, as two cells. */
    boolean watches(String place) {
        Line line = lines.get(place);
        return line == null || line.states.size() < cap && line.repeats < Math.max(PATIENCE, cap);
    }

    void record(String place, Location location, StackFrame frame) throws AbsentInformationException {
        Map<String, Value> variables = new TreeMap<>();
        List<LocalVariable> visible = frame.visibleVariables();
        if (!visible.isEmpty()) {
            frame.getValues(visible).forEach((variable, value) -> variables.put(variable.name(), value));
        }
        if (!location.method().isStatic()) {
            variables.put("this", frame.thisObject());
        }
        long state = 0;
        for (Map.Entry<String, Value> it : variables.entrySet()) {
            int unread = hasher.unread();
            state = StateHasher.mix(state, hasher.hash(it.getValue(), depth));
            String extent = hasher.unread() == unread
                    ? "whole"
                    : hasher.isOpaque(it.getValue()) ? "opaque" : "partial";
            reads.add("read\t" + place + "\t" + it.getKey() + "\t" + extent);
        }
        Line line = lines.computeIfAbsent(place, it -> new Line());
        line.hits++;
        line.repeats = line.states.add(state) ? 0 : line.repeats + 1;
    }

    List<String> rows(String test) {
        List<String> rows = new ArrayList<>(reads);
        lines.forEach((place, line) -> {
            String states = line.states.stream().map(Long::toUnsignedString).collect(Collectors.joining(" "));
            boolean isCut = !watches(place) && line.states.size() < cap;
            rows.add("line\t" + place + "\t" + Tables.row(test, line.hits, isCut, states));
        });
        return rows;
    }
}
