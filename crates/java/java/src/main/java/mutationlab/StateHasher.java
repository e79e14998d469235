package mutationlab;

import com.sun.jdi.ArrayReference;
import com.sun.jdi.BooleanValue;
import com.sun.jdi.ClassObjectReference;
import com.sun.jdi.ClassType;
import com.sun.jdi.DoubleValue;
import com.sun.jdi.Field;
import com.sun.jdi.FloatValue;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.PrimitiveValue;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StringReference;
import com.sun.jdi.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Hashes values of another JVM, and calls no method there. No address or capacity enters a hash. */
final class StateHasher {
    /** Of a longer sequence, the length and so many elements count. */
    private static final int WIDTH = 64;
    /** Of a larger hash table only the size counts, as any part of it would depend on its order. */
    private static final int TABLE_WIDTH = 32;
    private static final Set<String> CACHES = Set.of(
            "hash", "hashCode", "modCount", "bitCountPlusOne", "bitLengthPlusOne",
            "lowestSetBitPlusTwo", "firstNonzeroIntNumPlusTwo", "numberOfTrailingZeroIntsPlusTwo");
    /** They never change, and are one value whatever their fields. */
    private static final Set<String> ATOMS = Set.of(
            "java.lang.Boolean", "java.lang.Byte", "java.lang.Character", "java.lang.Short",
            "java.lang.Integer", "java.lang.Long", "java.lang.Float", "java.lang.Double",
            "java.math.BigInteger", "java.math.BigDecimal");
    /** Each has its case in {@link #content}. */
    private static final Set<String> WITH_CONTENT = Set.of(
            "java.util.ArrayList", "java.util.Vector", "java.util.LinkedList", "java.util.HashMap",
            "java.util.TreeMap", "java.util.HashSet", "java.util.TreeSet", "java.util.Date",
            "java.lang.AbstractStringBuilder", "java.lang.Throwable", "java.lang.Enum");
    private static final List<String> OPAQUE = List.of(
            "java.lang.Thread", "java.lang.ClassLoader", "java.lang.Module", "java.lang.ref.",
            "java.lang.reflect.", "java.lang.invoke.", "java.io.File", "java.io.PrintStream",
            "java.util.IdentityHashMap", "java.util.WeakHashMap", "java.util.Hashtable",
            "java.util.ImmutableCollections$Set", "java.util.ImmutableCollections$MapN",
            "java.util.ArrayDeque", "java.util.PriorityQueue", "java.util.EnumMap", "java.util.Locale",
            "java.util.concurrent.");

    /** Each round trip is slow, so what cannot change is remembered. */
    private final Map<ObjectReference, Long> constants = new HashMap<>();
    private final Map<ReferenceType, Shape> shapes = new HashMap<>();
    private int unread;

    /** How the objects of a class are read: as the class of the JDK at its base, and by fields. */
    private record Shape(long name, String base, List<Field> fields) {}

    /** How many values could not be read, in whole or in part. */
    int unread() {
        return unread;
    }

    boolean isOpaque(Value value) {
        return value instanceof ObjectReference it && shape(it.referenceType()).base.equals("opaque");
    }

    /** With so many levels of fields and elements below it. */
    long hash(Value value, int depth) {
        if (value == null) {
            return 0;
        } else if (value instanceof PrimitiveValue primitive) {
            return mix(1, bits(primitive));
        }
        ObjectReference object = (ObjectReference) value;
        Long known = constants.get(object);
        if (known != null) {
            return known;
        } else if (object instanceof StringReference text) {
            return remember(object, hash(text.value()));
        } else if (object instanceof ClassObjectReference type) {
            return remember(object, shape(type.reflectedType()).name);
        } else if (object instanceof ArrayReference array) {
            return sequence(array, array.length(), depth);
        }
        Shape shape = shape(object.referenceType());
        if (ATOMS.contains(shape.base)) {
            return remember(object, mix(shape.name, atom(object, shape)));
        }
        return mix(mix(shape.name, content(object, shape.base, depth)), fields(object, shape, depth));
    }

    static long hash(String text) {
        return text.chars().asLongStream().reduce(2, StateHasher::mix);
    }

    /** The finaliser of SplitMix64. */
    static long mix(long hash, long word) {
        long it = hash * 0x9e3779b97f4a7c15L + word + 1;
        it = (it ^ it >>> 30) * 0xbf58476d1ce4e5b9L;
        it = (it ^ it >>> 27) * 0x94d049bb133111ebL;
        return it ^ it >>> 31;
    }

    private static long bits(PrimitiveValue value) {
        if (value instanceof FloatValue || value instanceof DoubleValue) {
            return Double.doubleToLongBits(value.doubleValue());
        }
        return value instanceof BooleanValue ? value.intValue() : value.longValue();
    }

    private long atom(ObjectReference object, Shape shape) {
        if (!shape.base.equals("java.math.BigDecimal")) {
            return fields(object, shape, 2);
        }
        // A small one may hold its digits twice.
        Value compact = field(object, "intCompact");
        Value digits = bits((PrimitiveValue) compact) == Long.MIN_VALUE ? field(object, "intVal") : compact;
        return mix(hash(digits, 0), hash(field(object, "scale"), 0));
    }

    private long content(ObjectReference object, String base, int depth) {
        return switch (base) {
            case "opaque" -> {
                unread++;
                yield 0;
            }
            case "java.util.ArrayList" ->
                sequence((ArrayReference) field(object, "elementData"), count(object, "size"), depth);
            case "java.util.Vector" ->
                sequence((ArrayReference) field(object, "elementData"), count(object, "elementCount"), depth);
            case "java.lang.AbstractStringBuilder" -> text(object);
            case "java.util.LinkedList" -> linked(object, depth);
            case "java.util.HashMap" -> table(object, "table", List.of("next"), depth);
            case "java.util.TreeMap" -> table(object, "root", List.of("left", "right"), depth);
            case "java.util.HashSet" -> hash(field(object, "map"), depth);
            case "java.util.TreeSet" -> hash(field(object, "m"), depth);
            case "java.lang.Throwable" -> depth == 0 ? 0 : hash(field(object, "detailMessage"), 0);
            case "java.lang.Enum" -> hash(field(object, "ordinal"), 0);
            case "java.util.Date" -> hash(field(object, "fastTime"), 0);
            default -> 0;
        };
    }

    private long fields(ObjectReference object, Shape shape, int depth) {
        if (depth == 0 || shape.fields.isEmpty()) {
            return 0;
        }
        Map<Field, Value> values = object.getValues(shape.fields);
        return all(shape.fields.stream().map(values::get).toList(), depth);
    }

    private long sequence(ArrayReference array, int length, int depth) {
        // In a constructor, a list may have no array yet.
        int width = depth == 0 || array == null ? 0 : Math.min(Math.min(length, WIDTH), array.length());
        return mix(length, width == 0 ? 0 : all(array.getValues(0, width), depth));
    }

    /** A builder keeps two bytes for each character once it has seen a wide one. */
    private long text(ObjectReference builder) {
        int length = count(builder, "count");
        int bytes = Math.min(length, WIDTH) << count(builder, "coder");
        ArrayReference value = (ArrayReference) field(builder, "value");
        return mix(length, bytes == 0 ? 0 : all(value.getValues(0, bytes), 1));
    }

    private long linked(ObjectReference list, int depth) {
        List<Value> items = new ArrayList<>();
        Value next = depth == 0 ? null : field(list, "first");
        while (next instanceof ObjectReference node && items.size() < WIDTH) {
            items.add(field(node, "item"));
            next = field(node, "next");
        }
        return mix(count(list, "size"), all(items, depth));
    }

    /** The entries are summed, so their order does not matter. */
    private long table(ObjectReference map, String start, List<String> links, int depth) {
        int size = count(map, "size");
        unread += depth > 0 && size > TABLE_WIDTH ? 1 : 0;
        Value first = depth == 0 || size == 0 || size > TABLE_WIDTH ? null : field(map, start);
        List<Value> nodes = new ArrayList<>();
        if (first instanceof ArrayReference buckets) {
            nodes.addAll(buckets.getValues());
        } else {
            nodes.add(first);
        }
        long sum = 0;
        for (int at = 0; at < nodes.size(); at++) {
            if (nodes.get(at) instanceof ObjectReference node) {
                sum += mix(hash(field(node, "key"), depth - 1), hash(field(node, "value"), depth - 1));
                links.forEach(it -> nodes.add(field(node, it)));
            }
        }
        return mix(size, sum);
    }

    private long all(List<Value> values, int depth) {
        long hash = 3;
        for (Value value : values) {
            hash = mix(hash, hash(value, depth - 1));
        }
        return hash;
    }

    private long remember(ObjectReference object, long hash) {
        constants.put(object, hash);
        return hash;
    }

    private static int count(ObjectReference object, String name) {
        return ((PrimitiveValue) field(object, name)).intValue();
    }

    /** That of the JDK, whatever a subclass calls its own. */
    private static Value field(ObjectReference object, String name) {
        ClassType type = (ClassType) object.referenceType();
        while (!isOfJdk(type)) {
            type = type.superclass();
        }
        return object.getValue(type.fieldByName(name));
    }

    private static boolean isOfJdk(ReferenceType type) {
        String name = type.name();
        return name.startsWith("java.") || name.startsWith("sun.") || name.startsWith("jdk.");
    }

    private Shape shape(ReferenceType type) {
        return shapes.computeIfAbsent(type, StateHasher::shapeOf);
    }

    private static Shape shapeOf(ReferenceType whole) {
        // The names of lambdas and proxies hold addresses and counters.
        long name = hash(whole.name().replaceAll("(\\$\\$Lambda|^.*\\$Proxy|/0x).*", ""));
        List<Field> fields = new ArrayList<>();
        for (ReferenceType type = whole; type instanceof ClassType it; type = it.superclass()) {
            String base = it.name();
            if (OPAQUE.stream().anyMatch(base::startsWith) && !base.contains(".atomic.")) {
                return new Shape(name, "opaque", List.of());
            } else if (WITH_CONTENT.contains(base)) {
                return new Shape(name, base, fields);
            }
            // The JDK marks most of its caches as transient.
            it.fields().stream()
                    .filter(field -> !field.isStatic())
                    .filter(field -> !isOfJdk(it) || !field.isTransient() && !CACHES.contains(field.name()))
                    .forEach(fields::add);
        }
        return new Shape(name, whole.name(), fields);
    }
}
