package dev.rekindle.testbed;

/** Something that the testbed needs is missing or has failed. The message says what to do. */
public final class TestbedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public TestbedException(String message) {
        super(message);
    }
}
