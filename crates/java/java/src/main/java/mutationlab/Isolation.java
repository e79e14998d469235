package mutationlab;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;

/** Makes class loaders that share no static field of the subject, its tests or its libraries. */
final class Isolation {
    private static final List<String> ALWAYS_SHARED = List.of("java.", "mutationlab.");
    /** The runner and the tests must agree on these libraries. A subject may have classes in their packages. */
    private static final List<String> SHARED_LIBRARIES =
            List.of("junit.", "org.junit.", "org.hamcrest.", "org.opentest4j.", "org.testng.");
    /** A class that reads an environment variable, or has JUnit read one, holds one of these names. */
    private static final List<String> VARIABLE_READERS =
            List.of("getenv", "java/lang/ProcessBuilder", "IfEnvironmentVariable");

    private final URLClassLoader files;
    private final BiFunction<String, byte[], byte[]> rewrite;
    private final Map<String, Optional<byte[]>> rewritten = new ConcurrentHashMap<>();
    private final Map<String, ProtectionDomain> domains = new ConcurrentHashMap<>();
    private volatile boolean mayReadVariables;

    /** {@code rewrite} gets the name and the bytes of each class. */
    Isolation(String classPath, BiFunction<String, byte[], byte[]> rewrite) throws IOException {
        this.files = new URLClassLoader(places(classPath), null);
        this.rewrite = rewrite;
    }

    static URL[] places(String classPath) throws IOException {
        List<URL> places = new ArrayList<>();
        for (String entry : classPath.split(File.pathSeparator)) {
            places.add(new File(entry).toURI().toURL());
        }
        return places.toArray(URL[]::new);
    }

    /** Whether any class that has been loaded could read the environment. */
    boolean mayReadVariables() {
        return mayReadVariables;
    }

    /** The classes in {@code replaced} stand in for those on the class path. */
    ClassLoader newLoader(Map<String, byte[]> replaced) {
        return new ClassLoader(Isolation.class.getClassLoader()) {
            @Override
            protected synchronized Class<?> loadClass(String name, boolean resolve)
                    throws ClassNotFoundException {
                Class<?> known = findLoadedClass(name);
                if (known != null) {
                    return known;
                }
                byte[] bytes = replaced.containsKey(name)
                        ? rewrite.apply(name, replaced.get(name))
                        : rewritten.computeIfAbsent(name, Isolation.this::read).orElse(null);
                return bytes == null
                        ? super.loadClass(name, resolve)
                        : defineClass(
                                name, bytes, 0, bytes.length, domains.computeIfAbsent(name, Isolation.this::domain));
            }

            @Override
            public URL getResource(String name) {
                URL own = files.findResource(name);
                return own == null ? super.getResource(name) : own;
            }

            @Override
            public Enumeration<URL> getResources(String name) throws IOException {
                List<URL> own = Collections.list(files.findResources(name));
                return own.isEmpty() ? super.getResources(name) : Collections.enumeration(own);
            }
        };
    }

    /** It tells the class which folder or jar it comes from. */
    private ProtectionDomain domain(String name) {
        String file = files.findResource(fileName(name)).toString();
        String place = file.replaceFirst("(/[^/]+){" + name.split("\\.").length + "}$", "/");
        try {
            URL location = URI.create(place.replaceFirst("^jar:(.*)!/.*", "$1")).toURL();
            return new ProtectionDomain(new CodeSource(location, (CodeSigner[]) null), null);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private static String fileName(String type) {
        return type.replace('.', '/') + ".class";
    }

    private Optional<byte[]> read(String name) {
        URL file = files.findResource(fileName(name));
        if (file == null
                || ALWAYS_SHARED.stream().anyMatch(name::startsWith)
                || file.getProtocol().equals("jar") && SHARED_LIBRARIES.stream().anyMatch(name::startsWith)) {
            return Optional.empty();
        }
        try (InputStream in = file.openStream()) {
            byte[] bytes = in.readAllBytes();
            if (VARIABLE_READERS.stream().anyMatch(new String(bytes, StandardCharsets.ISO_8859_1)::contains)) {
                mayReadVariables = true;
            }
            return Optional.of(rewrite.apply(name, bytes));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
