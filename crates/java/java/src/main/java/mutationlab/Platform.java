package mutationlab;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.junit.platform.engine.Filter;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/**
 * The JUnit Platform. Each launcher is new, so that it finds its engines through the tests' class loader.
 *
 * @param surefire the settings
 * @param engine the id of the one engine to use, or "platform" for all
 */
record Platform(Surefire surefire, String engine) implements Framework {
    @Override
    public Set<String> tests(Class<?> root) {
        List<PostDiscoveryFilter> tags = new ArrayList<>();
        tags.addAll(filter("groups", TagFilter::includeTags));
        tags.addAll(filter("excludegroups", TagFilter::excludeTags));
        Set<String> names = new TreeSet<>();
        // The finished plan lacks the methods of a parameterized class, which a filter still sees.
        PostDiscoveryFilter collector = descriptor -> {
            String name = name(root, descriptor);
            if (name != null && tags.stream().allMatch(tag -> tag.apply(descriptor).included())) {
                names.add(name);
            }
            return FilterResult.includedIf(true);
        };
        LauncherFactory.create().discover(request(root).filters(collector).build());
        return names;
    }

    @Override
    public Verdict run(Class<?> root, String test) {
        PostDiscoveryFilter only = descriptor -> FilterResult.includedIf(test.equals(name(root, descriptor)));
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        LauncherFactory.create().execute(request(root).filters(only).build(), listener);
        TestExecutionSummary summary = listener.getSummary();
        if (!summary.getFailures().isEmpty()) {
            return Verdict.of(summary.getFailures().get(0).getException());
        }
        return summary.getTestsSucceededCount() > 0 ? Verdict.PASSED : Verdict.IGNORED;
    }

    private LauncherDiscoveryRequestBuilder request(Class<?> root) {
        List<Filter<?>> engines = new ArrayList<>();
        engines.addAll(filter("includejunit5engines", EngineFilter::includeEngines));
        engines.addAll(filter("excludejunit5engines", EngineFilter::excludeEngines));
        if (!engine.equals("platform")) {
            engines.add(EngineFilter.includeEngines(engine));
        }
        return LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClass(root))
                .filters(engines.toArray(Filter<?>[]::new))
                .configurationParameters(surefire.platformParameters())
                .configurationParameter("junit.jupiter.execution.parallel.enabled", "false")
                .configurationParameter("junit.vintage.execution.parallel.enabled", "false");
    }

    /** The filter for one of Surefire's lists, or none if that is empty. */
    private <T> List<T> filter(String setting, Function<List<String>, T> create) {
        List<String> items = surefire.list(setting);
        return items.isEmpty() ? List.of() : List.of(create.apply(items));
    }

    /** Null for what only holds tests. A test that is no method goes by its display name. */
    private static String name(Class<?> root, TestDescriptor descriptor) {
        if (!descriptor.getChildren().isEmpty()) {
            return null;
        } else if (descriptor.getSource().orElse(null) instanceof MethodSource method) {
            TestDescriptor parent = descriptor.getParent().orElseThrow();
            String owner = isNested(parent) ? className(parent) : method.getClassName();
            return Tables.row(owner + "#" + method.getMethodName());
        }
        return descriptor.isTest() ? Tables.row(root.getName() + "#" + descriptor.getDisplayName()) : null;
    }

    /** A nested class that is inherited is named after the class that inherits it. */
    private static String className(TestDescriptor type) {
        String name = ((ClassSource) type.getSource().orElseThrow()).getClassName();
        if (!isNested(type)) {
            return name;
        }
        return className(type.getParent().orElseThrow()) + name.substring(name.lastIndexOf('$'));
    }

    private static boolean isNested(TestDescriptor descriptor) {
        List<UniqueId.Segment> segments = descriptor.getUniqueId().getSegments();
        return segments.get(segments.size() - 1).getType().startsWith("nested-class");
    }
}
