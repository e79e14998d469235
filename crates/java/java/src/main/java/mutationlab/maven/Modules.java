package mutationlab.maven;

import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.MavenExecutionException;
import org.apache.maven.artifact.DependencyResolutionRequiredException;
import org.apache.maven.execution.MavenExecutionRequest;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.execution.ProjectDependencyGraph;
import org.apache.maven.project.MavenProject;

/** Narrows the reactor to the subject's modules and what they need, and describes each once it is built. */
public final class Modules extends AbstractMavenLifecycleParticipant {
    /** Marks a module whose tests are in the pool. */
    static final String IS_TESTED = "mutationlab.tested";

    /** The module in the subject's folder, and those that it lists. */
    private final Set<MavenProject> own = new HashSet<>();

    @Override
    public void afterProjectsRead(MavenSession session) throws MavenExecutionException {
        Path folder = Path.of(System.getenv("LAB_FOLDER"));
        for (MavenProject project : session.getProjects()) {
            if (project.getBasedir().toPath().normalize().equals(folder)) {
                own.add(project);
                own.addAll(project.getCollectedProjects());
            }
        }
        own.retainAll(session.getProjects());
        if (own.isEmpty()) {
            throw new MavenExecutionException("no active profile lists this module", session.getRequest().getPom());
        }
        ProjectDependencyGraph graph = session.getProjectDependencyGraph();
        Set<MavenProject> tested = new HashSet<>(own);
        if (Boolean.parseBoolean(System.getenv("LAB_TESTS_DEPENDENTS"))) {
            own.forEach(project -> tested.addAll(graph.getDownstreamProjects(project, true)));
        }
        Set<MavenProject> needed = new HashSet<>(tested);
        for (MavenProject project : tested) {
            project.setContextValue(IS_TESTED, true);
            needed.addAll(graph.getUpstreamProjects(project, true));
        }
        List<MavenProject> built = new ArrayList<>(session.getProjects());
        built.retainAll(needed);
        built.forEach(project -> BuildFolders.prepare(project, Path.of(System.getenv("LAB_COPY"))));
        session.setProjects(built);
    }

    @Override
    public void afterSessionEnd(MavenSession session) throws MavenExecutionException {
        if (session.getResult().hasExceptions()) {
            return;
        }
        int number = 0;
        for (MavenProject project : session.getProjects()) {
            Facts facts = new Facts();
            facts.add("folder", project.getBasedir());
            facts.addAll("maven-option", options(session.getRequest()));
            facts.add("own", own.contains(project));
            facts.add("classes", project.getBuild().getOutputDirectory());
            facts.add("artifact", project.getArtifact().getFile());
            facts.addAll("sources", project.getCompileSourceRoots());
            try {
                facts.addAll("class-path", project.getCompileClasspathElements());
            } catch (DependencyResolutionRequiredException error) {
                throw new MavenExecutionException(error.getMessage(), error);
            }
            facts.write(Facts.answers().resolve("module-" + number++));
        }
    }

    /** The options with which another run of Maven resolves artifacts as this one does. */
    private static List<String> options(MavenExecutionRequest request) {
        List<String> options = new ArrayList<>();
        options.add("-Dmaven.repo.local=" + new File(request.getLocalRepository().getBasedir()).getAbsolutePath());
        File settings = request.getUserSettingsFile();
        if (settings != null && settings.isFile()) {
            options.addAll(List.of("--settings", settings.getAbsolutePath()));
        }
        return options;
    }
}
