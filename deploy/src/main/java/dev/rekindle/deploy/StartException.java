package dev.rekindle.deploy;

/** A command cannot start, for a reason that its user can mend. The message says how. */
public final class StartException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    StartException(String message) {
        super(message);
    }
}
