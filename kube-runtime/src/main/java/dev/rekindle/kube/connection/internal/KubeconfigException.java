package dev.rekindle.kube.connection.internal;

/**
 * A setting of the connection cannot be used. The message names the setting and the remedy. The exception has no cause,
 * because a parser's error can quote a credential.
 */
public final class KubeconfigException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public KubeconfigException(String message) {
        super(message);
    }
}
