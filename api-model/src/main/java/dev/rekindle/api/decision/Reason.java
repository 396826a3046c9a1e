package dev.rekindle.api.decision;

/** The stable reasons of the Ready condition. docs/reasons.md gives the remedy for each. */
public enum Reason {
    // Progress and ends
    Completed,
    Starting,
    JobRunning,
    Cancelled,
    TimedOut,
    Deleted,

    // The request itself
    InvalidSpec,
    UnsupportedField,
    ReservedVariable,
    InvalidParameters,
    LimitExceeded,
    NothingToRestore,

    // The source
    BackupNotFound,
    BackupNotReady,
    BackupUnusable,
    BackupChanged,
    ConsentMissing,
    CrossNamespaceUnsupported,
    ActionSetNotFound,
    ActionSetChanged,
    SourceTargetUnknown,
    SourceTargetAmbiguous,
    SourceAmbiguous,
    SourcePodUnresolved,
    ChainBroken,
    RestoreTimeUnreachable,
    SnapshotUnusable,
    SnapshotNotReady,
    RepositoryNotFound,
    RepositoryNotReady,
    SecretMissing,

    // The destination
    ClaimExists,
    ClaimInUse,
    ClaimTooSmall,
    ClaimChanged,
    ClaimEmpty,
    ClaimUnbound,
    StorageClassMissing,
    TargetPodNotReady,
    TargetChanged,
    TargetNotObserved,
    TargetUnverified,

    // Jobs
    WaitingForPod,
    PodTerminating,
    Unschedulable,
    ImagePullFailed,
    ContainerNotStarting,
    QuotaExceeded,
    WaitingForReadinessProbe,
    JobSuspended,
    TransferStalled,
    VolumeAttachedElsewhere,
    JobFailed,
    JobVanished,
    NameTaken,

    // Scale-out
    WorkloadNotFound,
    WorkloadNotReady,
    WorkloadChanged,
    Queued,
    RestoreRunning,
    RestoreVanished,
    WaitingForInstances,
    InstanceFailed,

    // A new Cluster
    SnapshotMissing,
    DefinitionNotFound,
    AccountKeyMissing,
    AccountKeyWrong,

    // A Rollback
    OtherDatabase,
    ClaimNotCovered,
    NothingToUndo,
    Held,
    Switching,
    ArchiverRunning,
    VolumeChanged,
    CheckingRoles,
    RolesUnconfirmed,

    // A BackupSource
    SourceNotFound,
    ProvisionerUnsuitable,
    BoundWithoutData,
    PrimaryClaimLost,
    Importing,
    RepositoryNotEmpty,

    // A drill
    Passed,
    NotDue,
    Suspended,
    Yielding,
    CleaningUp,
    NotStarted,
    RestoreFailed,
    CheckFailed,
    RecoveryTooSlow,
    DataTooOld,

    // The API server
    ApiError,
    AccessDenied,
    Rejected;

    public Problem because(String message) {
        return new Problem(this, message);
    }
}
