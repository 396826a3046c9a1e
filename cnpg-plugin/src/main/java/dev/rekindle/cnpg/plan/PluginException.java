package dev.rekindle.cnpg.plan;

/** An error that is returned to CloudNativePG. The message says what was asked, what was found and what to do. */
public final class PluginException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** The gRPC status of the same name. */
    public enum Code {
        INVALID_ARGUMENT,
        NOT_FOUND,
        FAILED_PRECONDITION,
        ABORTED,
        OUT_OF_RANGE,
        UNAVAILABLE,
        INTERNAL
    }

    private final Code code;

    public PluginException(Code code, String message) {
        super(message);
        this.code = code;
    }

    /** An error that lasts until the user changes something. */
    public static PluginException refusal(String message) {
        return new PluginException(Code.FAILED_PRECONDITION, message);
    }

    public Code code() {
        return code;
    }
}
