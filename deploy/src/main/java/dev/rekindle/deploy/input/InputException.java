package dev.rekindle.deploy.input;

/** A file cannot be used. The message says which, where and why, and quotes no value that could be secret. */
public final class InputException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public InputException(String message) {
        super(message);
    }
}
