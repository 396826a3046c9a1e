package dev.rekindle.api;

/** Bounds that keep a status far below etcd's limit of 1.5 MiB for one object. */
public final class Limits {
    public static final int CLAIMS_PER_RESTORE = 256;
    public static final int BACKUPS_PER_CHAIN = 256;
    public static final int POST_READY_STEPS = 32;
    /** Over all postReady steps of one Restore. */
    public static final int POST_READY_JOBS = 256;

    public static final int INSTANCES_PER_REQUEST = 128;

    public static final int JOBS_PER_BACKUP = 512;

    private Limits() {}
}
