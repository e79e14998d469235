package mutationlab;

import java.io.IOException;

/**
 * How one run of one test ended.
 *
 * @param outcome as lab names it, or "ignored", or "no-space" for a failure on a full disk
 * @param cause the class of what was thrown, if anything
 * @param failure what was thrown, or null
 */
record Verdict(String outcome, String cause, Throwable failure) {
    static final Verdict PASSED = new Verdict("passed", "");
    static final Verdict IGNORED = new Verdict("ignored", "");
    static final Verdict TIMEOUT = new Verdict("timeout", "");
    private static final int MAX_CAUSES = 20;

    Verdict(String outcome, String cause) {
        this(outcome, cause, null);
    }

    static Verdict of(Throwable failure) {
        String outcome = "failed";
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++) {
            if (cause instanceof OutOfMemoryError) {
                return new Verdict("memory", "");
            } else if (isOutOfSpace(cause)) {
                outcome = "no-space";
            }
            cause = cause.getCause();
        }
        return new Verdict(outcome, failure.getClass().getName(), failure);
    }

    /** What the test said as it failed. To get that can run the subject's code. */
    String message() {
        try {
            return failure == null ? "" : failure.toString();
        } catch (RuntimeException | Error broken) {
            return cause;
        }
    }

    private static boolean isOutOfSpace(Throwable failure) {
        boolean isFromJdk = failure instanceof IOException && failure.getClass().getClassLoader() == null;
        String message = isFromJdk ? String.valueOf(failure.getMessage()) : "";
        return message.contains("No space left on device") || message.contains("Disk quota exceeded");
    }
}
