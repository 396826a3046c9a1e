package dev.rekindle.api.ops;

/** How far a request has come. Succeed, Failed, Cancelled and Aborted are final. */
public enum OpsPhase {
    Pending,
    Creating,
    Running,
    Cancelling,
    Succeed,
    Failed,
    Cancelled,
    Aborted;

    public boolean ended() {
        return this == Succeed || this == Failed || this == Cancelled || this == Aborted;
    }
}
