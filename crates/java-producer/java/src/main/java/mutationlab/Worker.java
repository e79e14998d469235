package mutationlab;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;

/**
 * Runs tests one after another, each with classes of its own. It halts after a run that may have
 * spoilt the JVM, and lab starts another for the rest.
 */
final class Worker {
    private Worker() {}

    /**
     * Takes the mode (steps, lines or plain), the class path, the line table, the jobs and the file
     * for the results. A job is a test, a class and a file to stand in for it, and the most steps
     * and milliseconds.
     */
    public static void main(String[] arguments) throws Exception {
        String mode = arguments[0];
        Set<String> measured =
                Tables.read(arguments[2]).stream().map(it -> it[0]).collect(Collectors.toSet());
        Isolation isolation = new Isolation(arguments[1], (name, bytes) -> mode.equals("plain")
                ? bytes
                : Probes.insert(bytes, mode.equals("lines") && measured.contains(name)));
        List<Framework> frameworks = Framework.available();
        Tables.append(arguments[4], List.of());
        // A mutant may print without end.
        System.setErr(System.out);
        Runnable restore = globalState();
        int threads = Thread.activeCount();
        for (String[] job : Tables.read(arguments[3])) {
            ClassLoader loader = isolation.newLoader(replacement(job[1], job[2]));
            Probes.restart(Long.parseLong(job[3]));
            long started = System.nanoTime();
            FutureTask<Verdict> run = new FutureTask<>(() -> Framework.run(frameworks, loader, job[0]));
            Verdict verdict = await(run, Long.parseLong(job[4]));
            finished(job[0]);
            long milliseconds = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - started);
            String reached = String.join(" ", Probes.reached());
            Tables.append(arguments[4], List.of(Tables.row(
                    verdict.outcome(), Probes.steps(), milliseconds, verdict.cause(), reached)));
            if (Thread.activeCount() > threads || verdict.outcome().equals("memory")) {
                break;
            }
            restore.run();
        }
        Runtime.getRuntime().halt(0);
    }

    /** The {@link Tracer} stops here, and reads the argument. */
    static void finished(String test) {}

    private static Map<String, byte[]> replacement(String type, String file) throws IOException {
        return type.isEmpty() ? Map.of() : Map.of(type, Files.readAllBytes(Path.of(file)));
    }

    private static Verdict await(FutureTask<Verdict> run, long milliseconds)
            throws InterruptedException, ExecutionException {
        Thread thread = new Thread(run, "main");
        thread.start();
        try {
            Verdict verdict = run.get(milliseconds, TimeUnit.MILLISECONDS);
            thread.join();
            return Probes.isSpent() ? Verdict.TIMEOUT : verdict;
        } catch (TimeoutException late) {
            return Verdict.TIMEOUT;
        }
    }

    /** Puts back what tests commonly change in the JDK's own static fields. */
    private static Runnable globalState() {
        Locale locale = Locale.getDefault();
        TimeZone zone = TimeZone.getDefault();
        Properties properties = (Properties) System.getProperties().clone();
        InputStream in = System.in;
        PrintStream out = System.out;
        PrintStream err = System.err;
        return () -> {
            Locale.setDefault(locale);
            TimeZone.setDefault(zone);
            System.setProperties((Properties) properties.clone());
            System.setIn(in);
            System.setOut(out);
            System.setErr(err);
        };
    }
}
