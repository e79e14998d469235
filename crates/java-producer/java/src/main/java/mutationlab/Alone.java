package mutationlab;

import java.io.IOException;
import java.util.List;

/** Runs one test with nothing of ours in its classes, as a check on the {@link Worker}. */
final class Alone {
    private Alone() {}

    /** Runs the test of one job from the {@link Link}. Its mutant is on the class path. */
    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        ClassLoader loader = Alone.class.getClassLoader();
        List<Framework> frameworks = Framework.available();
        // This loads JUnit before the clock starts.
        Framework.run(frameworks, loader, Alone.class.getName() + "#none");
        Link link = new Link();
        String test = link.receive()[0];
        Verdict verdict = Framework.run(frameworks, loader, test);
        // It may have been left set by the test, and would close the link.
        Thread.interrupted();
        link.send(verdict.outcome(), verdict.cause());
        Runtime.getRuntime().halt(0);
    }
}
