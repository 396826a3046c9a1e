package dev.rekindle.dp.protection.internal;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Something that would make a restore disappoint. The message says what was found and what to do. */
public record Fault(Cause reason, String message) {

    /** From the gravest to the mildest. Scripts and alerts match on these names, and docs/protection.md explains each. */
    public enum Cause {
        Unknown,
        OtherBackupTool,
        NoUsableBase,
        RepositoryNotReady,
        LogBroken,
        ArchiverStopped,
        ArchiverLagging,
        BackupFailed,
        DrillFailed,
        ScheduleOverdue,
        NotScheduled;

        public Fault because(String message) {
            return new Fault(this, message);
        }
    }

    /** How late a scheduled Backup may end, beside the time that such a Backup takes. */
    public static final Duration GRACE = Duration.ofMinutes(10);

    /** Without a schedule, data counts as protected for as long as a daily schedule would let it age. */
    public static Optional<Fault> ifUnscheduled(Instant newestData, String scheduleKind, Instant now) {
        return now.isAfter(newestData.plus(Duration.ofDays(1)))
                ? Optional.of(Cause.NotScheduled.because(
                        "The newest data is that of %s, and nothing takes further backups. Create or enable a %s."
                                .formatted(newestData, scheduleKind)))
                : Optional.empty();
    }
}
