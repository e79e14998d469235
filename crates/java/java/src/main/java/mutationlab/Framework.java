package mutationlab;

import java.util.Set;

/**
 * A way to find and run tests. A test is a method, with all the parameters that it is given, and has
 * a name such as {@code org.example.SumTest#adds}.
 */
interface Framework {
    /** The tests that run when this class is run. Those of its nested classes and its suites are among them. */
    Set<String> tests(Class<?> root) throws ReflectiveOperationException;

    Verdict run(Class<?> root, String test);

    /** The name is "junit4", "platform" for all engines of the JUnit Platform, or the id of one engine. */
    static Framework named(String name, Surefire surefire) throws ReflectiveOperationException {
        if (name.equals("junit4")) {
            return new Vintage(surefire);
        }
        // It is compiled only for a subject that uses it.
        return (Framework) Class.forName("mutationlab.Platform")
                .getDeclaredConstructor(Surefire.class, String.class)
                .newInstance(surefire, name);
    }

    /** Runs one of the tests of the class {@code root}. */
    static Verdict run(String framework, Surefire surefire, ClassLoader loader, String root, String test) {
        Thread.currentThread().setContextClassLoader(loader);
        try {
            return named(framework, surefire).run(Class.forName(root, false, loader), test);
        } catch (ReflectiveOperationException | RuntimeException | Error failure) {
            return Verdict.of(failure);
        }
    }
}
