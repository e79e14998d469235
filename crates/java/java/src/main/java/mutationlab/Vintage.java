package mutationlab;

import java.lang.reflect.Method;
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
record Vintage(Surefire surefire) implements Framework {
    @Override
    public Set<String> tests(Class<?> root) throws ReflectiveOperationException {
        return hasTests(root)
                ? names(Request.aClass(root).getRunner().getDescription(), surefire.categories())
                : Set.of();
    }

    @Override
    public Verdict run(Class<?> root, String test) {
        Filter only = new Filter() {
            @Override
            public boolean shouldRun(Description description) {
                return names(description, Filter.ALL).contains(test);
            }

            @Override
            public String describe() {
                return test;
            }
        };
        Runner runner = Request.aClass(root).filterWith(only).getRunner();
        if (names(runner.getDescription(), Filter.ALL).size() > 1) {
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
        if (Arrays.stream(type.getMethods()).anyMatch(Vintage::isSuite)) {
            return true;
        }
        return !Modifier.isAbstract(type.getModifiers())
                && (type.isAnnotationPresent(RunWith.class)
                        || TestCase.class.isAssignableFrom(type)
                        || Arrays.stream(type.getMethods())
                                .anyMatch(method -> method.isAnnotationPresent(Test.class)));
    }

    private static boolean isSuite(Method method) {
        return method.getName().equals("suite")
                && Modifier.isStatic(method.getModifiers())
                && junit.framework.Test.class.isAssignableFrom(method.getReturnType());
    }

    private static Set<String> names(Description description, Filter filter) {
        Set<String> names = new TreeSet<>();
        description.getChildren().forEach(child -> names.addAll(names(child, filter)));
        String method = description.getMethodName();
        if (method != null && filter.shouldRun(description)) {
            names.add(Tables.row(description.getClassName() + "#" + method.split("[\\[(]", 2)[0]));
        }
        return names;
    }
}
