package mutationlab.maven;

import java.io.IOException;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;
import org.apache.maven.plugin.MojoExecutionException;

/** Has the compiler keep lines and variables, and has Surefire describe its tests instead of running them. */
public final class Goals implements MojoExecutionListener {
    @Override
    public void beforeMojoExecution(MojoExecutionEvent event) throws MojoExecutionException {
        Parameters parameters = new Parameters(event.getMojo());
        String plugin = event.getExecution().getArtifactId();
        try {
            if (plugin.equals("maven-compiler-plugin")) {
                parameters.set("debug", true);
                parameters.set("debuglevel", null);
            } else if (plugin.equals("maven-surefire-plugin") && event.getExecution().getGoal().equals("test")) {
                if (event.getProject().getContextValue(Modules.IS_TESTED) != null) {
                    Forks.record(event);
                }
                parameters.set("skip", true);
            }
        } catch (IOException | IllegalAccessException | IllegalArgumentException error) {
            throw new MojoExecutionException("lab cannot read this version of " + plugin + ": " + error, error);
        }
    }

    @Override
    public void afterMojoExecutionSuccess(MojoExecutionEvent event) {}

    @Override
    public void afterExecutionFailure(MojoExecutionEvent event) {}
}
