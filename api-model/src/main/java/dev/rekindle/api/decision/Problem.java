package dev.rekindle.api.decision;

/** Why something waits or is refused. The message says what was asked, what was found and what to do. */
public record Problem(Reason reason, String message) {
    /** The same problem, told as part of something larger. */
    public Problem within(String context) {
        return new Problem(reason, context + ": " + message);
    }
}
