package mutationlab;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.Predicate;
import org.junit.runner.manipulation.Filter;

/** The settings that Surefire gives a fork. Its own classes interpret the filters among them. */
record Surefire(Properties settings) {
    private static final String PACKAGE = "org.apache.maven.surefire.";

    /** Reads the files of a fork, and sets its system properties. A folder without them has no settings. */
    static Surefire enter(String folder, String classPath) throws IOException {
        System.setProperty("java.class.path", classPath);
        System.setProperty("surefire.test.class.path", classPath);
        Properties system = read(Path.of(folder, "system.properties"));
        // Each run has a temporary folder of its own.
        system.remove("java.io.tmpdir");
        System.getProperties().putAll(system);
        return new Surefire(read(Path.of(folder, "surefire.properties")));
    }

    /** The items of a setting that lists them with commas. */
    List<String> list(String key) {
        return Arrays.stream(settings.getProperty(key, "").split(","))
                .map(String::trim)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    /** The configuration parameters of the JUnit Platform. */
    Map<String, String> platformParameters() {
        Properties parameters = new Properties();
        try {
            parameters.load(new StringReader(settings.getProperty("configurationParameters", "")));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        Map<String, String> byName = new HashMap<>();
        parameters.stringPropertyNames().forEach(name -> byName.put(name, parameters.getProperty(name)));
        return byName;
    }

    /** The filter for the categories of JUnit 4. */
    Filter categories() throws ReflectiveOperationException {
        if (list("groups").isEmpty() && list("excludegroups").isEmpty()) {
            return Filter.ALL;
        }
        Class<?> type = Class.forName(PACKAGE + "common.junit48.FilterFactory");
        Object factory = type.getConstructor(ClassLoader.class).newInstance(type.getClassLoader());
        // Its parameter is a Properties in some versions, and a Map in others.
        for (Method method : type.getMethods()) {
            if (method.getName().equals("createGroupFilter")) {
                return (Filter) method.invoke(factory, settings);
            }
        }
        throw new NoSuchMethodException("createGroupFilter");
    }

    /** Tells whether patterns such as {@code SumTest#add*} select the test with a given name. */
    Predicate<String> methodPatterns() throws ReflectiveOperationException {
        String patterns = settings.getProperty("requestedTest", "");
        // Before Surefire 2.19, the pattern of methods is a setting of its own.
        String old = settings.getProperty("requestedTestMethod", "");
        if (!old.isEmpty()) {
            String methods = old.replaceAll("[^,]*#", "").replaceAll("[+,]", "|").replace('?', '.').replace("*", ".*");
            return test -> test.split("#", 2)[1].matches(methods);
        } else if (!patterns.contains("#")) {
            return test -> true;
        }
        Class<?> type = resolverType();
        Object resolver = type.getConstructor(String.class).newInstance(patterns);
        Method shouldRun = type.getMethod("shouldRun", String.class, String.class);
        return test -> {
            String[] parts = test.split("#", 2);
            try {
                return (Boolean) shouldRun.invoke(resolver, parts[0].replace('.', '/') + ".class", parts[1]);
            } catch (ReflectiveOperationException error) {
                throw new IllegalStateException(error);
            }
        };
    }

    private static Class<?> resolverType() throws ClassNotFoundException {
        try {
            return Class.forName(PACKAGE + "api.testset.TestListResolver");
        } catch (ClassNotFoundException beforeVersion3) {
            return Class.forName(PACKAGE + "testset.TestListResolver");
        }
    }

    private static Properties read(Path file) throws IOException {
        Properties properties = new Properties();
        if (Files.exists(file)) {
            try (InputStream in = Files.newInputStream(file)) {
                properties.load(in);
            }
        }
        return properties;
    }
}
