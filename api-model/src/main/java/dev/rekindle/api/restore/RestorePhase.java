package dev.rekindle.api.restore;

/** How far a Restore has come. The last three never change again. */
public enum RestorePhase {
    Pending,
    Running,
    Completed,
    Failed,
    Cancelled;

    public boolean ended() {
        return this != Pending && this != Running;
    }
}
