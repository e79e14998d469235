package mutationlab;

/**
 * How one run of one test ended.
 *
 * @param outcome as lab names it, or "ignored"
 * @param cause what was thrown, if anything
 */
record Verdict(String outcome, String cause) {
    static final Verdict PASSED = new Verdict("passed", "");
    static final Verdict IGNORED = new Verdict("ignored", "");
    static final Verdict TIMEOUT = new Verdict("timeout", "");
    private static final int MAX_CAUSES = 20;

    static Verdict of(Throwable failure) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++) {
            if (cause instanceof OutOfMemoryError) {
                return new Verdict("memory", "");
            }
            cause = cause.getCause();
        }
        // Its message could run the subject's code.
        return new Verdict("failed", failure.getClass().getName());
    }
}
