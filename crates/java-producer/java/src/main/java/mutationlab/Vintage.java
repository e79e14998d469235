package mutationlab;

import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import junit.framework.TestCase;
import org.junit.Test;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.Result;
import org.junit.runner.RunWith;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;

/** JUnit 3 and 4. */
final class Vintage implements Framework {
    @Override
    public Set<String> methods(Class<?> type) {
        return hasTests(type)
                ? methods(type, Request.aClass(type).getRunner().getDescription())
                : Set.of();
    }

    @Override
    public Verdict run(Class<?> type, String method) {
        if (!hasTests(type)) {
            return null;
        }
        Filter only = new Filter() {
            @Override
            public boolean shouldRun(Description description) {
                return methods(type, description).contains(method);
            }

            @Override
            public String describe() {
                return method;
            }
        };
        Runner runner = Request.aClass(type).filterWith(only).getRunner();
        if (methods(type, runner.getDescription()).size() > 1) {
            return new Verdict("failed", "a suite() that cannot run one test alone");
        }
        Result result = new JUnitCore().run(runner);
        if (!result.wasSuccessful()) {
            return Verdict.of(result.getFailures().get(0).getException());
        }
        boolean hasRun = result.getRunCount() > result.getAssumptionFailureCount();
        return hasRun ? Verdict.PASSED : Verdict.IGNORED;
    }

    private static boolean hasTests(Class<?> type) {
        return !Modifier.isAbstract(type.getModifiers())
                && (type.isAnnotationPresent(RunWith.class)
                        || TestCase.class.isAssignableFrom(type)
                        || Arrays.stream(type.getMethods())
                                .anyMatch(it -> it.isAnnotationPresent(Test.class)));
    }

    /** Those of other classes in a suite are found with their own class. */
    private static Set<String> methods(Class<?> type, Description description) {
        Set<String> names = new TreeSet<>();
        description.getChildren().forEach(it -> names.addAll(methods(type, it)));
        String name = description.getMethodName();
        if (name != null && type.getName().equals(description.getClassName())) {
            names.add(name.split("[\\[(]", 2)[0]);
        }
        return names;
    }
}
