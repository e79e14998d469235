package mutationlab.maven;

import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.model.InputLocation;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.toolchain.Toolchain;

/**
 * Finds out how Surefire would run the tests of a module. Surefire is given a script for its JVM,
 * which keeps the options and the files that a fork gets, and runs nothing.
 */
final class Forks {
    /** Since Surefire 2.20, a folder and the name of a dump come before the two files. */
    private static final String RECORDER = """
            #!/bin/sh
            if [ "$1" = -version ]; then echo 'java version "1.8.0"' >&2; exit; fi
            number=0
            while [ -e "${0%/bin/java}/fork-$number" ]; do number=$((number + 1)); done
            fork=${0%/bin/java}/fork-$number
            mkdir "$fork"
            pwd -P > "$fork/folder"
            while [ $# -gt 0 ] && [ "$1" != -jar ]; do printf '%s\\n' "$1"; shift; done > "$fork/options"
            shift 2
            if [ -d "$1" ]; then cd "$1" && shift 2; fi
            cp "$1" "$fork/surefire.properties"
            if [ -f "$2" ]; then cp "$2" "$fork/system.properties"; fi
            exit 1
            """;

    private Forks() {}

    /** Writes a folder for each of Surefire's providers, or none if it would run no test. */
    static void record(MojoExecutionEvent event) throws IOException, IllegalAccessException, MojoExecutionException {
        Parameters parameters = new Parameters(event.getMojo());
        Object java = parameters.get("jvm");
        boolean isInMaven = "0".equals(parameters.get("forkCount"))
                || String.valueOf(parameters.get("forkMode")).matches("never|none");
        List<String> variables = variables(parameters);
        Path home = Files.createTempDirectory(Facts.answers(), "surefire-");
        forkOnce(parameters, home);
        try {
            event.getMojo().execute();
        } catch (MojoExecutionException | MojoFailureException | RuntimeException failure) {
            // Surefire takes the end of the script for a crash.
            if (!Files.exists(home.resolve("fork-0/surefire.properties"))) {
                throw new MojoExecutionException(failure.getMessage(), failure);
            }
        }
        if (java == null && parameters.get("toolchain") instanceof Toolchain toolchain) {
            java = toolchain.findTool("java");
        }
        for (int number = 0; Files.exists(home.resolve("fork-" + number)); number++) {
            Path fork = home.resolve("fork-" + number);
            Facts facts = describe(event, fork);
            if (isInMaven) {
                facts.addAll("option", ManagementFactory.getRuntimeMXBean().getInputArguments());
            } else {
                facts.add("java", java);
                facts.addAll("option", Files.readAllLines(fork.resolve("options")));
                facts.addAll("variable", variables);
            }
            facts.write(fork);
        }
    }

    /** Has Surefire give all tests to one run of the script, on the class path. */
    private static void forkOnce(Parameters parameters, Path home) throws IOException, IllegalAccessException {
        Path script = Files.createDirectory(home.resolve("bin")).resolve("java");
        Files.writeString(script, RECORDER);
        Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
        // Surefire uses no module path for Java 8.
        Files.writeString(home.resolve("release"), "JAVA_VERSION=\"1.8.0\"\n");
        parameters.set("jvm", script.toString());
        parameters.set("forkMode", "once");
        parameters.set("forkCount", "1");
        parameters.set("reuseForks", true);
        parameters.set("forkNode", null);
        parameters.set("debugForkedProcess", null);
        parameters.set("useSystemClassLoader", true);
        parameters.set("useManifestOnlyJar", true);
    }

    /** Each is {@code NAME=value}, or the name alone if the tests must not inherit it. */
    private static List<String> variables(Parameters parameters) throws IllegalAccessException {
        List<String> variables = new ArrayList<>();
        if (parameters.get("excludedEnvironmentVariables") instanceof String[] names) {
            variables.addAll(List.of(names));
        }
        if (parameters.get("environmentVariables") instanceof Map<?, ?> values) {
            values.forEach((name, value) -> variables.add(
                    name + "=" + (value == null ? "" : value.toString().replace("${surefire.forkNumber}", "1"))));
        }
        return variables;
    }

    private static Facts describe(MojoExecutionEvent event, Path fork) throws IOException {
        Properties surefire = new Properties();
        try (InputStream in = Files.newInputStream(fork.resolve("surefire.properties"))) {
            surefire.load(in);
        }
        InputLocation version = event.getExecution().getPlugin().getLocation("version");
        Facts facts = new Facts();
        facts.add("module", event.getProject().getArtifactId());
        facts.add("execution", event.getExecution().getExecutionId());
        facts.add("version", event.getExecution().getVersion());
        // Maven's own defaults come from no file.
        facts.add("pinned", version != null && version.getSource() != null && version.getSource().getLocation() != null
                && !String.valueOf(version.getSource().getModelId()).startsWith("org.apache.maven:maven-"));
        facts.add("folder", Files.readString(fork.resolve("folder")).replaceFirst("\n\\z", ""));
        facts.add("provider", surefire.getProperty("providerConfiguration"));
        facts.add("assertions", surefire.getProperty("enableAssertions"));
        facts.addAll("class-path", numbered(surefire, "classPathUrl."));
        facts.addAll("provider-path", numbered(surefire, "surefireClassPathUrl."));
        facts.add("suite-file", surefire.getProperty("testSuiteXmlFiles0"));
        facts.addAll("class", numbered(surefire, "tc."));
        return facts;
    }

    private static List<String> numbered(Properties properties, String prefix) {
        List<String> values = new ArrayList<>();
        while (properties.containsKey(prefix + values.size())) {
            values.add(properties.getProperty(prefix + values.size()));
        }
        return values;
    }
}
