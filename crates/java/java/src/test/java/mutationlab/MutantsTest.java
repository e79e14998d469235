package mutationlab;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MutantsTest {
    @ParameterizedTest
    @CsvSource(delimiter = ';', value = {
        "a.T#m; a.T.m(a.T)",
        "a.T#m; a.T.m[2: f(x)](a.T)",
        "a.T#m; a.T.[engine:junit-jupiter]/[class:a.T]/[method:m()]",
        "a.T$N#m; a.T.[engine:junit-jupiter]/[class:a.T]/[nested-class:N]/[method:m()]",
        "a.T#m; a.T.[engine:junit-jupiter]/[class:a.T]/[test-template:m(int)]/[test-template-invocation:#1]",
    })
    void eachRunOfAMethodHasTheMethodsName(String ours, String theirs) {
        assertEquals(ours, Mutants.testName(theirs));
    }
}
