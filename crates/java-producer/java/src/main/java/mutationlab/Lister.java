package mutationlab;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Lists the tests in some classes. A class that cannot be read gets its error beside it. */
final class Lister {
    private Lister() {}

    /** Takes the table of classes, and the file for the result. */
    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        List<Framework> frameworks = Framework.available();
        List<String> rows = new ArrayList<>();
        for (String[] row : Tables.read(arguments[0])) {
            try {
                Class<?> type = Class.forName(row[0], false, Lister.class.getClassLoader());
                for (Framework framework : frameworks) {
                    framework.methods(type).forEach(it -> rows.add(Tables.row(row[0] + "#" + it, "")));
                }
            } catch (LinkageError | RuntimeException error) {
                rows.add(Tables.row(row[0], error));
            }
        }
        Tables.append(arguments[1], rows);
        Runtime.getRuntime().halt(0);
    }
}
