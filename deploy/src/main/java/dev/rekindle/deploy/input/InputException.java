package dev.rekindle.deploy.input;

/**
 * The input cannot be used. The message names the file, the place and the fault, and quotes no value that could be
 * secret.
 */
public final class InputException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public InputException(String message) {
        super(message);
    }
}
