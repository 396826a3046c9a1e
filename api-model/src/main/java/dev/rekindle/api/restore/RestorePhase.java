package dev.rekindle.api.restore;

/** How far a Restore has come. Completed, Failed and Cancelled are final. */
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
