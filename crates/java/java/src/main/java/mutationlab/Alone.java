package mutationlab;

import java.io.IOException;
import java.util.List;

/** Runs one test with nothing of ours in its classes, as a check on the {@link Worker}. */
final class Alone {
    private Alone() {}

    /** Takes Surefire's folder, the class path and the frameworks. One job comes from the {@link Link}. */
    public static void main(String[] arguments) throws IOException {
        ClassLoader loader = Alone.class.getClassLoader();
        Surefire surefire = Surefire.enter(arguments[0], arguments[1]);
        // This loads JUnit before the clock starts.
        for (String framework : List.of(arguments).subList(2, arguments.length)) {
            Framework.run(framework, surefire, loader, Alone.class.getName(), "none");
        }
        Link link = new Link();
        Job job = Job.of(link.receive());
        Verdict verdict = Framework.run(job.framework(), surefire, loader, job.root(), job.test());
        // It may have been left set by the test, and would close the link.
        Thread.interrupted();
        link.send(verdict.outcome(), verdict.cause());
        Runtime.getRuntime().halt(0);
    }
}
