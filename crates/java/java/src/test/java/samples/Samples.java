package samples;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntSupplier;
import org.junit.Test;

/** What the tracer is tried on. Each test shows it some values at one line. */
public class Samples {
    /** The subject. */
    static final class Sink {
        private Sink() {}

        static boolean take(Object value) {
            return value == null;
        }
    }

    private enum Key { A, B, C, D, E }

    private record Box(Object content) {}

    private static void show(Object... values) {
        for (Object value : values) {
            Sink.take(value);
        }
    }

    private static Map<Object, Object> filled(Map<Object, Object> map, Object... keys) {
        for (Object key : keys) {
            map.put(key, key.toString());
        }
        return map;
    }

    @Test
    public void cachesOfNumbers() {
        BigInteger used = new BigInteger("12345678901234567890");
        BigDecimal printed = new BigDecimal(new BigInteger("15"), 1);
        String.valueOf(used.bitLength() + used.bitCount() + used.getLowestSetBit());
        String.valueOf(printed.precision() + printed.toString());
        show(used, new BigInteger("12345678901234567890"), printed, new BigDecimal("1.5"), used.negate());
    }

    @Test
    public void capacitiesAndOrders() {
        List<Object> roomy = new ArrayList<>(100);
        roomy.addAll(List.of(1, 2));
        show(roomy, new ArrayList<>(List.of(1, 2)), new ArrayList<>(List.of(2, 1)));
        show(filled(new HashMap<>(2), (Object[]) Key.values()),
                filled(new HashMap<>(64), Key.E, Key.D, Key.C, Key.B, Key.A));
        show(new StringBuilder(99).append("abc").deleteCharAt(2), new StringBuilder("ab"), new StringBuilder("ac"));
    }

    @Test
    public void otherCollections() {
        show(filled(new TreeMap<>(), 1, 2, 3, 4), filled(new TreeMap<>(), 4, 3, 2, 1));
        show(filled(new TreeMap<>(), 1, 2, 3, 5));
        show(new LinkedList<>(List.of(1, 2)), new LinkedList<>(List.of(1, 3)));
        show(new HashSet<>(List.of(1, 2)), new HashSet<>(List.of(2, 1)), new HashSet<>(List.of(1, 3)));
    }

    @Test
    public void addressesAndLambdas() {
        for (int captured : new int[] {1, 1, 2}) {
            show(new Object(), (IntSupplier) () -> captured, new IllegalStateException("same"));
        }
    }

    @Test
    public void levels() {
        for (int leaf = 0; leaf < 2; leaf++) {
            show(new Box(new Box(new Box(leaf))), new Box(new Box(new Box(new Box(leaf)))));
        }
    }

    @Test
    public void floats() {
        show(0.0, -0.0, Double.NaN, Double.longBitsToDouble(0x7ff8000000000001L));
    }

    @Test
    public void manyValues() {
        for (int value = 0; value < 1_000_000; value++) {
            show(value);
        }
    }

    @Test
    public void oneValueVeryOften() {
        for (int turn = 0; turn < 1_000_000; turn++) {
            show(7);
        }
    }
}
