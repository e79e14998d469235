package mutationlab.maven;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.maven.model.Build;
import org.apache.maven.model.Plugin;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.util.xml.Xpp3Dom;

/** Keeps the output of a build inside lab's copy, and free of the classes of an earlier build. */
final class BuildFolders {
    private BuildFolders() {}

    /** {@code copy} stands for the root of the file system. */
    static void prepare(MavenProject project, Path copy) {
        Build build = project.getBuild();
        for (String folder : List.of(
                build.getDirectory(), build.getOutputDirectory(), build.getTestOutputDirectory())) {
            if (!Path.of(folder).normalize().startsWith(copy)) {
                Pattern wholePath = Pattern.compile("(?<![\\w./-])" + Pattern.quote(folder) + "(?![\\w.-])");
                String moved = Matcher.quoteReplacement(copy + Path.of(folder).normalize().toString());
                replace(project, text -> wholePath.matcher(text).replaceAll(moved));
            }
        }
        removeClasses(Path.of(build.getOutputDirectory()));
        removeClasses(Path.of(build.getTestOutputDirectory()));
    }

    /** Maven has already put the paths in place of expressions such as {@code project.build.directory}. */
    private static void replace(MavenProject project, UnaryOperator<String> change) {
        Build build = project.getBuild();
        build.setDirectory(change.apply(build.getDirectory()));
        build.setOutputDirectory(change.apply(build.getOutputDirectory()));
        build.setTestOutputDirectory(change.apply(build.getTestOutputDirectory()));
        project.getProperties().replaceAll((name, value) -> change.apply(value.toString()));
        for (Plugin plugin : build.getPlugins()) {
            replaceIn(plugin.getConfiguration(), change);
            plugin.getExecutions().forEach(execution -> replaceIn(execution.getConfiguration(), change));
        }
    }

    private static void replaceIn(Object configuration, UnaryOperator<String> change) {
        if (configuration instanceof Xpp3Dom element) {
            if (element.getValue() != null) {
                element.setValue(change.apply(element.getValue()));
            }
            for (Xpp3Dom child : element.getChildren()) {
                replaceIn(child, change);
            }
        }
    }

    private static void removeClasses(Path folder) {
        if (!Files.isDirectory(folder)) {
            return;
        }
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(path -> path.toString().endsWith(".class")).toList()) {
                Files.delete(file);
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
