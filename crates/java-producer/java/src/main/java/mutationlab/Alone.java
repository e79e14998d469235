package mutationlab;

import java.util.List;

/** Runs one test with nothing of ours in its classes, as a check on the {@link Worker}. */
final class Alone {
    private Alone() {}

    /** Takes the test, and the file for its outcome. */
    public static void main(String[] arguments) throws ReflectiveOperationException {
        ClassLoader loader = Alone.class.getClassLoader();
        Verdict verdict = Framework.run(Framework.available(), loader, arguments[0]);
        Tables.append(arguments[1], List.of(verdict.outcome()));
        Runtime.getRuntime().halt(0);
    }
}
