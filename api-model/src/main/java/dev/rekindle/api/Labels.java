package dev.rekindle.api;

/** The labels, annotations and finalizer that Rekindle writes or reads. */
public final class Labels {
    /** On the Jobs, Pods and claims of a Restore. The value is the Restore's UID, since a name can be reused, or be too long for a label. */
    public static final String RESTORE_UID = "rekindle.dev/restore-uid";
    /** On every object that an OpsRequest creates. The value is the request's UID. */
    public static final String OPS_UID = "rekindle.dev/ops-uid";
    /** On the Jobs and Pods of a Backup taken with --standalone. */
    public static final String BACKUP_UID = "rekindle.dev/backup-uid";
    /** On a Backup that a schedule created: the entry's name. */
    public static final String SCHEDULE_ENTRY = "rekindle.dev/schedule-entry";
    /** On every Job that Rekindle creates, so that one watch finds them all. */
    public static final String JOB_ROLE = "rekindle.dev/job-role";
    /** On a Backup, or on a BackupPolicy for all its Backups: the namespaces, separated by commas, that may restore. */
    public static final String ALLOW_RESTORE_TO = "rekindle.dev/allow-restore-to";
    /** On a restore Job. The mark is written in the patch that resumes the suspended Job, so that Rekindle resumes a Job only once. */
    public static final String RELEASED = "rekindle.dev/released";

    /** On a Restore that runs only prepareData or only postReady, because its OpsRequest runs the other stage in another
     * Restore. The value is the Restore's own name, so that the mark does not apply to a copy of the manifest. */
    public static final String ONE_STAGE = "rekindle.dev/one-stage";

    /** A label on a Backup that --standalone is deleting. From then on, the Backup's files may be incomplete. */
    public static final String REMOVING_FILES = "rekindle.dev/removing-files";

    /** An annotation on a Backup that --standalone took: the bucket or claim that its BackupRepo led to at the time. */
    public static final String STORED_AT = "rekindle.dev/stored-at";

    /** An annotation on a Backup or a BackupPolicy: how long a Backup may take. */
    public static final String BACKUP_TIMEOUT = "rekindle.dev/backup-timeout";

    /** An annotation on a Backup or a Restore: the user that its Jobs run as, where they need not run as root. */
    public static final String RUN_AS = "rekindle.dev/run-as";

    /** An annotation on a Backup that --standalone took: its database's tolerations, as JSON. */
    public static final String TOLERATIONS = "rekindle.dev/tolerations";

    /** An annotation on an ActionSet whose scripts need no root, or on a repository's claim that any user can write to. */
    public static final String NON_ROOT = "rekindle.dev/non-root";

    /** On a Job's Pod that mounts a repository's claim, which only one node can attach. The value stands for the claim. */
    public static final String REPOSITORY_CLAIM = "rekindle.dev/repository-claim";

    /** On a Job that Kueue admits. */
    public static final String KUEUE_QUEUE = "kueue.x-k8s.io/queue-name";

    /** An annotation on a Backup that rekindle import registered: the content of its folder's owner file, which may be empty. */
    public static final String IMPORTED = "rekindle.dev/imported";

    /** An annotation on an imported Continuous Backup whose time range was estimated from the times of its files. */
    public static final String ESTIMATED_RANGE = "rekindle.dev/estimated-range";

    /** An annotation on a Continuous ActionSet: a bash script that reports the time range of a stored log. */
    public static final String READ_RANGE = "rekindle.dev/read-range";

    /** An annotation on a BackupPolicy: how far its log may be behind the clock, such as 2h, before it counts as lagging. */
    public static final String MAX_LAG = "rekindle.dev/max-lag";

    /** A key in a Backup's status.extras, under which a script reports what identifies the database. */
    public static final String DATABASE_ID = "rekindle.dev/database-id";

    /** A key in a Backup's status.extras, beside the database's ID: the newest timeline that the Backup holds. */
    public static final String TIMELINE = "rekindle.dev/timeline";

    /** A key in a running Backup's status.extras: how far one Job's script has come, as JSON. */
    public static final String PROGRESS = "rekindle.dev/progress";

    /** An annotation on an ActionSet whose prepareData script can restore a primary and its standbys. */
    public static final String ROLES = "rekindle.dev/roles";

    /** An annotation on a Backup that neither KubeBlocks nor --standalone takes, expires or deletes the files of. */
    public static final String SKIP_RECONCILIATION = "dataprotection.kubeblocks.io/skip-reconciliation";

    /**
     * The start of a database's history, such as 20260301-140500. It is a label on a Backup of that history. It is an
     * annotation on a BackupPolicy and on a StatefulSet, where it gives the current history.
     */
    public static final String HISTORY = "rekindle.dev/history";
    /** An annotation on a history's first base Backup, and on its BackupPolicy once no further try is due: that history. */
    public static final String FIRST_BASE = "rekindle.dev/first-base";
    /** An annotation on an ActionSet: a bash script that confirms one writable primary, and standbys that follow it. */
    public static final String CHECK_ROLES = "rekindle.dev/check-roles";
    /** An annotation on a Restore: the StatefulSet whose Pods will be gone before the restored claims are used. */
    public static final String REPLACES = "rekindle.dev/replaces";
    /** An annotation on a PersistentVolume that a hand-over has set to Retain: the reclaim policy that it had before. */
    public static final String RECLAIM_POLICY = "rekindle.dev/reclaim-policy";
    /** An annotation on a claim, which a hand-over sets only so that Kubernetes looks at the claim again. */
    public static final String VOLUME_VERSION = "rekindle.dev/volume-version";
    /** On the Restores and staged claims of a BackupSource. The value is the BackupSource's UID. */
    public static final String SOURCE_UID = "rekindle.dev/source-uid";
    /** An annotation on a claim that names a BackupSource: the PersistentVolume that Rekindle has prepared for it. */
    public static final String FILLED_WITH = "rekindle.dev/filled-with";
    /** An annotation on the primary's claim, with the value Standby: consent to fill it although a sibling is bound. */
    public static final String FILL_AS = "rekindle.dev/fill-as";
    /** An annotation on a Restore whose volumes are standbys of a primary that exists. The value, which may be empty, is that primary's result for standbys. */
    public static final String STANDBY_OF = "rekindle.dev/standby-of";
    /** An annotation on a BackupRepo: only the operator whose own namespace this is checks and keeps the repository. */
    public static final String CHECKED_IN = "rekindle.dev/checked-in";
    /** A label on a claim that a Rollback has set aside: the request's name. */
    public static final String SET_ASIDE_BY = "rekindle.dev/set-aside-by";
    /** A label on such a claim: when that request started, which tells it from an earlier request of the same name. */
    public static final String SET_ASIDE_AT = "rekindle.dev/set-aside-at";
    /** An annotation on such a claim: the StatefulSet's claim that had the volume. */
    public static final String SET_ASIDE_FROM = "rekindle.dev/set-aside-from";
    /** An annotation on such a claim, and on a Rollback's Restore: what that request keeps, separated by commas. */
    public static final String KEPT_CLAIMS = "rekindle.dev/kept-claims";
    /** A finalizer that holds a deleted claim, so that no Pod can start on its name while volumes are handed over. */
    public static final String FENCE = "rekindle.dev/hand-over";

    /** On every object that a RestoreDrill creates. The value is the drill's UID. */
    public static final String DRILL_UID = "rekindle.dev/drill-uid";

    /** Beside that label: the number of the run. */
    public static final String DRILL_RUN = "rekindle.dev/drill-run";

    /** An annotation on a RestoreDrill. Each new value asks for one run. */
    public static final String RUN_NOW = "rekindle.dev/run-now";

    /** An annotation on an ActionSet: a bash script that starts the restored database and runs a drill's query. */
    public static final String DRILL_CHECK = "rekindle.dev/drill-check";

    /** An annotation on an ActionSet: a bash script that runs an empty server, into which a drill loads a dump. */
    public static final String SCRATCH_SERVER = "rekindle.dev/scratch-server";

    public static final String FINALIZER = "rekindle.dev/cleanup";

    public static final String MANAGED_BY = "app.kubernetes.io/managed-by";
    public static final String INSTANCE = "app.kubernetes.io/instance";
    public static final String COMPONENT_NAME = "apps.kubeblocks.io/component-name";
    public static final String INSTANCE_TEMPLATE = "apps.kubeblocks.io/instance-template";
    public static final String WORKLOAD_MANAGED_BY = "workloads.kubeblocks.io/managed-by";
    public static final String WORKLOAD_INSTANCE = "workloads.kubeblocks.io/instance";
    public static final String POD_NAME = "apps.kubeblocks.io/pod-name";
    public static final String INSTANCE_NAME = "apps.kubeblocks.io/instance-name";
    public static final String CLAIM_TEMPLATE = "apps.kubeblocks.io/vct-name";
    public static final String SHARDING_NAME = "apps.kubeblocks.io/sharding-name";
    public static final String CLUSTER_SNAPSHOT = "kubeblocks.io/cluster-snapshot";
    public static final String ENCRYPTED_ACCOUNTS = "kubeblocks.io/encrypted-system-accounts";
    public static final String ROLE = "kubeblocks.io/role";
    public static final String BACKUP_TYPE = "dataprotection.kubeblocks.io/backup-type";
    public static final String BACKUP_POLICY = "dataprotection.kubeblocks.io/backup-policy";
    public static final String BACKUP_REPO = "dataprotection.kubeblocks.io/backup-repo-name";
    public static final String SCHEDULE = "dataprotection.kubeblocks.io/backup-schedule";
    public static final String CLUSTER_UID = "dataprotection.kubeblocks.io/cluster-uid";

    private Labels() {}
}
