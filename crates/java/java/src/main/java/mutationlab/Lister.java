package mutationlab;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Lists the tests in some classes, each with its class and its framework. A class that cannot be
 * read gets a row with its error.
 */
final class Lister {
    private Lister() {}

    /** Takes the table of classes, the file for the result, Surefire's folder, the class path and the frameworks. */
    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        Surefire surefire = Surefire.enter(arguments[2], arguments[3]);
        Predicate<String> isSelected = surefire.methodPatterns();
        List<String> rows = new ArrayList<>();
        for (String[] row : Tables.read(arguments[0])) {
            try {
                Class<?> root = Class.forName(row[0], false, Lister.class.getClassLoader());
                for (String framework : List.of(arguments).subList(4, arguments.length)) {
                    for (String test : Framework.named(framework, surefire).tests(root)) {
                        if (isSelected.test(test)) {
                            rows.add(Tables.row(test, row[0], framework));
                        }
                    }
                }
            } catch (LinkageError | ReflectiveOperationException | RuntimeException error) {
                rows.add(Tables.row(row[0], error));
            }
        }
        Tables.append(arguments[1], rows);
        Runtime.getRuntime().halt(0);
    }
}
