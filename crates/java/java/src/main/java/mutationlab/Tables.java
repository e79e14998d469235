package mutationlab;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** The files through which lab and these programs talk: rows of cells, apart by tabs. */
final class Tables {
    private Tables() {}

    static List<String[]> read(String path) throws IOException {
        return Files.readAllLines(Path.of(path)).stream().map(it -> it.split("\t", -1)).toList();
    }

    static String row(Object... cells) {
        return Arrays.stream(cells)
                .map(it -> String.valueOf(it).replaceAll("[\\p{Cc}\\p{Cs}]", " "))
                .collect(Collectors.joining("\t"));
    }

    /** The rows are on the disk when this returns, so they outlast a halt. */
    static void append(String path, List<String> rows) {
        try {
            Files.write(Path.of(path), rows, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
