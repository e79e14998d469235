package mutationlab;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import samples.Samples;

class TracerTest {
    /** The distinct states of each sample, counted by hand. */
    private static final Map<String, Integer> STATES = Map.of(
            "cachesOfNumbers", 3,
            "capacitiesAndOrders", 5,
            "otherCollections", 6,
            "addressesAndLambdas", 4,
            "levels", 3,
            "floats", 3,
            "manyValues", 10,
            "oneValueVeryOften", 1);

    @TempDir
    private Path folder;

    @Test
    void statesAreThoseOfTheValuesInAnyOrderOfTheTests() throws Exception {
        Map<String, List<String>> forwards = trace("forwards", STATES.keySet().stream().sorted());
        STATES.forEach((sample, count) -> {
            List<String> row = forwards.get(Samples.class.getName() + "#" + sample);
            assertEquals(count, row.get(2).split(" ").length, sample);
            assertEquals(sample.equals("oneValueVeryOften"), Boolean.valueOf(row.get(1)), sample);
        });
        assertEquals(forwards, trace("backwards", STATES.keySet().stream().sorted(Comparator.reverseOrder())));
    }

    /** The runs, whether it was cut, and the hashes of the one line, by test. */
    private Map<String, List<String>> trace(String name, Stream<String> samples) throws Exception {
        Path classes = Path.of(Samples.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        byte[] sink = Files.readAllBytes(classes.resolve("samples/Samples$Sink.class"));
        String lines = Files.write(folder.resolve("lines"), LineTable.of(sink)).toString();
        String root = Samples.class.getName();
        Stream<String> rows = samples.map(sample -> Tables.row(root + "#" + sample, root, "junit4", "", "", ""));
        String jobs = Files.write(folder.resolve("jobs"), rows.toList()).toString();
        String output = folder.resolve(name).toString();
        Tracer.main(new String[] {
            "3", "10", lines, output, Path.of(System.getProperty("java.home"), "bin/java").toString(),
            "-cp", System.getProperty("java.class.path"), FromFile.class.getName(), classes.toString(), jobs,
        });
        Map<String, List<String>> found = new TreeMap<>();
        Tables.read(output).stream()
                .filter(it -> it[0].equals("line"))
                .forEach(it -> found.put(it[3], List.of(it).subList(4, 7)));
        return found;
    }

    /** A worker that takes the class path and a table of jobs. */
    static final class FromFile {
        public static void main(String[] arguments) throws Exception {
            Worker worker =
                    new Worker(new Surefire(new Properties()), arguments[0], Set.of("samples.Samples$Sink"), true);
            for (String[] job : Tables.read(arguments[1])) {
                worker.run(Job.of(job));
            }
        }
    }
}
