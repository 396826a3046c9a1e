package dev.rekindle.deploy;

/** The operator cannot start, for a reason that its user can mend. The message says how. */
public final class StartException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    StartException(String message) {
        super(message);
    }
}
