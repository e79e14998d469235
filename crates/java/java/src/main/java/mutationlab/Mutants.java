package mutationlab;

import java.io.File;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.xml.parsers.DocumentBuilderFactory;
import org.pitest.classinfo.ClassName;
import org.pitest.classpath.ClassloaderByteArraySource;
import org.pitest.mutationtest.engine.Location;
import org.pitest.mutationtest.engine.MutationIdentifier;
import org.pitest.mutationtest.engine.gregor.GregorMutater;
import org.pitest.mutationtest.engine.gregor.config.Mutator;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/** Turns PIT's report into a table, and has PIT write the class file of each mutant. */
final class Mutants {
    private static final Pattern JUPITER =
            Pattern.compile(".*?\\[class:(.+?)]((?:/\\[nested-class:.+?])*)/\\[[a-z-]+:(.+?)\\(.*");
    private static final Pattern VINTAGE = Pattern.compile(".*\\(([^()]+)\\)", Pattern.DOTALL);

    private Mutants() {}

    /** Takes the report, the class path, the mutators, the folder for classes and the result's file. */
    public static void main(String[] arguments) throws Exception {
        // PIT must know the JDK's classes too, to work out the types at each jump.
        ClassLoader classes =
                new URLClassLoader(Isolation.places(arguments[1]), ClassLoader.getPlatformClassLoader());
        GregorMutater engine = new GregorMutater(
                new ClassloaderByteArraySource(classes),
                method -> true,
                Mutator.fromStrings(List.of(arguments[2].split(","))));
        NodeList mutations = DocumentBuilderFactory.newDefaultInstance()
                .newDocumentBuilder()
                .parse(new File(arguments[0]))
                .getElementsByTagName("mutation");
        List<String> rows = new ArrayList<>();
        for (int number = 0; number < mutations.getLength(); number++) {
            Element it = (Element) mutations.item(number);
            String type = text(it, "mutatedClass");
            String method = text(it, "mutatedMethod");
            String descriptor = text(it, "methodDescription");
            List<Integer> indexes = texts(it, "index").stream().map(Integer::valueOf).toList();
            MutationIdentifier id = new MutationIdentifier(
                    Location.location(ClassName.fromString(type), method, descriptor),
                    indexes,
                    text(it, "mutator"));
            Path file = Path.of(arguments[3], "" + number, type.replace('.', '/') + ".class");
            Files.createDirectories(file.getParent());
            Files.write(file, engine.getMutation(id).getBytes());
            String killers = Arrays.stream(text(it, "killingTests").split("\\|"))
                    .map(Mutants::testName)
                    .collect(Collectors.joining(" "));
            rows.add(Tables.row(type, method + descriptor, text(it, "lineNumber"), indexes.get(0),
                    text(it, "mutator"), text(it, "description"), it.getAttribute("status"), killers));
        }
        Tables.append(arguments[4], rows);
    }

    /** Our name for what PIT calls a test. */
    static String testName(String name) {
        Matcher jupiter = JUPITER.matcher(name);
        if (jupiter.matches()) {
            String nested = jupiter.group(2).replace("/[nested-class:", "$").replace("]", "");
            return jupiter.group(1) + nested + "#" + jupiter.group(3);
        }
        Matcher vintage = VINTAGE.matcher(name);
        if (vintage.matches() && name.startsWith(vintage.group(1) + ".")) {
            String rest = name.substring(vintage.group(1).length() + 1);
            return vintage.group(1) + "#" + rest.split("[\\[(]", 2)[0];
        }
        return name.replace(' ', '_');
    }

    private static String text(Element mutation, String tag) {
        return String.join("", texts(mutation, tag));
    }

    private static List<String> texts(Element mutation, String tag) {
        NodeList nodes = mutation.getElementsByTagName(tag);
        List<String> texts = new ArrayList<>();
        for (int number = 0; number < nodes.getLength(); number++) {
            texts.add(nodes.item(number).getTextContent());
        }
        return texts;
    }
}
