package mutationlab;

/**
 * One run of one test.
 *
 * @param test its name
 * @param root the class that the framework is given
 * @param framework as {@link Framework#named} takes it
 * @param mutated the name of a class, or nothing
 * @param mutant the file that stands in for that class
 * @param budget the most steps, or nothing if they are not counted
 */
record Job(String test, String root, String framework, String mutated, String mutant, String budget) {
    static Job of(String[] row) {
        return new Job(row[0], row[1], row[2], row[3], row[4], row[5]);
    }
}
