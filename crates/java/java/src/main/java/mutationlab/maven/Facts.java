package mutationlab.maven;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What lab is told about one module or one run of Surefire: keys and values, each ended by a NUL. */
final class Facts {
    private final StringBuilder text = new StringBuilder();

    /** The folder in which lab looks for the answers. */
    static Path answers() {
        return Path.of(System.getenv("LAB_ANSWERS"));
    }

    /** A key may be added many times. A value that is null is left out. */
    void add(String key, Object value) {
        if (value != null) {
            text.append(key).append('\0').append(value).append('\0');
        }
    }

    void addAll(String key, Iterable<?> values) {
        values.forEach(value -> add(key, value));
    }

    void write(Path folder) {
        try {
            Files.writeString(Files.createDirectories(folder).resolve("facts"), text);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
