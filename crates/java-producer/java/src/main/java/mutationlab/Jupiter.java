package mutationlab;

import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** JUnit 5 and later. */
final class Jupiter implements Framework {
    private final Launcher launcher = LauncherFactory.create();

    @Override
    public Set<String> methods(Class<?> type) {
        TestPlan plan = launcher.discover(request(type).build());
        Set<String> names = new TreeSet<>();
        for (TestIdentifier root : plan.getRoots()) {
            plan.getDescendants(root).forEach(it -> method(type, it.getSource()).map(names::add));
        }
        return names;
    }

    @Override
    public Verdict run(Class<?> type, String method) {
        PostDiscoveryFilter only = it ->
                FilterResult.includedIf(method(type, it.getSource()).equals(Optional.of(method)));
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        launcher.execute(request(type).filters(only).build(), listener);
        TestExecutionSummary summary = listener.getSummary();
        if (!summary.getFailures().isEmpty()) {
            return Verdict.of(summary.getFailures().get(0).getException());
        }
        return summary.getTestsSucceededCount() > 0 ? Verdict.PASSED : Verdict.IGNORED;
    }

    private static LauncherDiscoveryRequestBuilder request(Class<?> type) {
        return LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClass(type))
                .filters(EngineFilter.includeEngines("junit-jupiter"))
                .configurationParameter("junit.jupiter.execution.parallel.enabled", "false");
    }

    /** Those of a nested class are found with that class. */
    private static Optional<String> method(Class<?> type, Optional<TestSource> source) {
        return source.filter(MethodSource.class::isInstance)
                .map(MethodSource.class::cast)
                .filter(it -> it.getClassName().equals(type.getName()))
                .map(MethodSource::getMethodName);
    }
}
