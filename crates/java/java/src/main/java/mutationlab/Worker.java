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
    static final String TOGETHER = "together";

    private final Surefire surefire;
    private final boolean notesLines;
    private final Isolation plain;
    private final Isolation probed;
    private final Runnable restore = globalState();
    private final int threads = Thread.activeCount();
    /** The class loader of all tests, if they are to share their static fields. */
    private ClassLoader shared;

    /** Only in the {@code measured} classes are the lines noted that a test reaches, or traced. */
    Worker(Surefire surefire, String classPath, Set<String> measured, boolean isTraced) throws IOException {
        this.surefire = surefire;
        notesLines = !measured.isEmpty() && !isTraced;
        plain = new Isolation(
                classPath, (name, bytes) -> isTraced && measured.contains(name) ? Probes.padMethods(bytes) : bytes);
        probed = new Isolation(classPath, (name, bytes) -> Probes.insert(bytes, measured.contains(name)));
    }

    /**
     * Takes Surefire's folder, the class path, the line table if lines are to be noted or traced, and
     * "traced" for the latter, or "together" if the traced tests share their classes. Jobs come from the
     * {@link Link}.
     */
    public static void main(String[] arguments) throws Exception {
        List<String[]> lines = arguments.length > 2 ? Tables.read(arguments[2]) : List.of();
        Set<String> measured = lines.stream().map(row -> row[0]).collect(Collectors.toSet());
        PrintStream errors = System.err;
        // A mutant may print without end.
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
        try {
            Surefire surefire = Surefire.enter(arguments[0], arguments[1]);
            Worker worker = new Worker(surefire, arguments[1], measured, arguments.length > 3);
            if (arguments.length > 3 && arguments[3].equals(TOGETHER)) {
                worker.shared = worker.plain.newLoader(Map.of());
            }
            Link link = new Link();
            for (String[] job = link.receive(); job != null; job = link.receive()) {
                link.send(worker.run(Job.of(job)));
            }
        } catch (Exception | Error failure) {
            failure.printStackTrace(errors);
        } finally {
            // A thread of a test must not keep the JVM alive.
            Runtime.getRuntime().halt(0);
        }
    }

    /** The last cell of the result tells whether this JVM is fit for another job. */
    Object[] run(Job job) throws Exception {
        boolean isPlain = job.budget().isEmpty();
        Isolation isolation = isPlain ? plain : probed;
        ClassLoader loader = shared == null ? isolation.newLoader(replacement(job.mutated(), job.mutant())) : shared;
        Probes.restart(isPlain ? Long.MAX_VALUE : Long.parseLong(job.budget()));
        long started = System.nanoTime();
        FutureTask<Verdict> run =
                new FutureTask<>(() -> Framework.run(job.framework(), surefire, loader, job.root(), job.test()));
        Thread thread = new Thread(run, "main");
        thread.start();
        thread.join();
        Verdict verdict = Probes.isSpent() ? Verdict.TIMEOUT : run.get();
        finished(job.test());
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
