package mutationlab;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A way to find and run tests. A test is a method, with all the parameters that it is given. */
interface Framework {
    Set<String> methods(Class<?> type);

    /** Null if it has no such test. */
    Verdict run(Class<?> type, String method);

    /** That of JUnit 5 is compiled only for a subject that uses it. */
    static List<Framework> available() throws ReflectiveOperationException {
        List<Framework> all = new ArrayList<>(List.of(new Vintage()));
        if (Framework.class.getResource("Jupiter.class") != null) {
            Class<?> jupiter = Class.forName("mutationlab.Jupiter");
            all.add((Framework) jupiter.getDeclaredConstructor().newInstance());
        }
        return all;
    }

    /** Runs the test with a name such as {@code org.example.SumTest#adds}. */
    static Verdict run(List<Framework> frameworks, ClassLoader loader, String test) {
        String[] parts = test.split("#", 2);
        Thread.currentThread().setContextClassLoader(loader);
        try {
            Class<?> type = Class.forName(parts[0], false, loader);
            for (Framework framework : frameworks) {
                Verdict verdict = framework.run(type, parts[1]);
                if (verdict != null) {
                    return verdict;
                }
            }
            return new Verdict("failed", "no such test");
        } catch (ClassNotFoundException | RuntimeException | Error failure) {
            return Verdict.of(failure);
        }
    }
}
