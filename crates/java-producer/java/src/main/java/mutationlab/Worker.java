package mutationlab;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Runs tests one after another, each with classes of its own. lab ends it when a run takes too long. */
final class Worker {
    private final List<Framework> frameworks = Framework.available();
    private final boolean notesLines;
    private final Isolation plain;
    private final Isolation probed;
    private final Runnable restore = globalState();
    private final int threads = Thread.activeCount();

    /** Only in the {@code measured} classes are the lines noted that a test reaches. */
    Worker(String classPath, Set<String> measured) throws IOException, ReflectiveOperationException {
        notesLines = !measured.isEmpty();
        plain = new Isolation(classPath, (name, bytes) -> bytes);
        probed = new Isolation(classPath, (name, bytes) -> Probes.insert(bytes, measured.contains(name)));
    }

    /** Takes the class path, and the line table if lines are to be noted. Jobs come from the {@link Link}. */
    public static void main(String[] arguments) throws Exception {
        List<String[]> lines = arguments.length > 1 ? Tables.read(arguments[1]) : List.of();
        PrintStream errors = System.err;
        // A mutant may print without end.
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
        try {
            Worker worker = new Worker(arguments[0], lines.stream().map(row -> row[0]).collect(Collectors.toSet()));
            Link link = new Link();
            for (String[] job = link.receive(); job != null; job = link.receive()) {
                link.send(worker.run(job));
            }
        } catch (Exception | Error failure) {
            failure.printStackTrace(errors);
        } finally {
            // A thread of a test must not keep the JVM alive.
            Runtime.getRuntime().halt(0);
        }
    }

    /**
     * A job is a test, a class and a file to stand in for it, and the most steps. With no such
     * number, the classes are run as they are. The last cell of the result tells whether this JVM
     * is fit for another job.
     */
    Object[] run(String[] job) throws Exception {
        boolean isPlain = job[3].isEmpty();
        Isolation isolation = isPlain ? plain : probed;
        ClassLoader loader = isolation.newLoader(replacement(job[1], job[2]));
        Probes.restart(isPlain ? Long.MAX_VALUE : Long.parseLong(job[3]));
        long started = System.nanoTime();
        FutureTask<Verdict> run = new FutureTask<>(() -> Framework.run(frameworks, loader, job[0]));
        Thread thread = new Thread(run, "main");
        thread.start();
        thread.join();
        Verdict verdict = Probes.isSpent() ? Verdict.TIMEOUT : run.get();
        finished(job[0]);
        long milliseconds = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - started);
        restore.run();
        return new Object[] {
            verdict.outcome(),
            verdict.cause(),
            notesLines ? verdict.message() : "",
            Probes.steps(),
            milliseconds,
            String.join(" ", Probes.reached()),
            isolation.mayReadVariables(),
            Thread.activeCount() <= threads && !verdict.outcome().equals("memory"),
        };
    }

    /** The {@link Tracer} stops here, and reads the argument. */
    static void finished(String test) {}

    private static Map<String, byte[]> replacement(String type, String file) throws IOException {
        return type.isEmpty() ? Map.of() : Map.of(type, Files.readAllBytes(Path.of(file)));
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
