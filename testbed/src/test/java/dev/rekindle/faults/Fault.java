package dev.rekindle.faults;

/** What can go wrong at one step. */
enum Fault {
    CRASH_BEFORE_WRITE,
    CRASH_AFTER_WRITE,
    LOST_REPLY,
    CONFLICT,
    TOO_MANY_REQUESTS,
    SERVER_ERROR,
    /** One watch hands over nothing for half a minute. */
    STALE_CACHE,
    /** The event goes with its connection, and its version has expired by the next. */
    DROPPED_EVENT,
    /** A GitOps tool gives a StatefulSet that has been scaled to zero its replicas back. */
    RAISED_REPLICAS,
    /** Another operator runs beside the first to the end, with no Lease between them. */
    SECOND_LEADER,
    JOB_FAILS,
    CANCEL,
    DELETED_REQUEST,
    REPLACED_BACKUP,
    REPLACED_CLAIM,
    REPLACED_JOB,
    REPLACED_POD,
    REPLACED_RESTORE,
    REPLACED_WORKLOAD;

    /** After any number of these a flow must end just as it does without them. */
    boolean harmless() {
        return compareTo(SECOND_LEADER) <= 0;
    }
}
