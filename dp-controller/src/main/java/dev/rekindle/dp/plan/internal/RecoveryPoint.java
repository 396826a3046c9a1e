package dev.rekindle.dp.plan.internal;

import static java.util.Comparator.comparing;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.dp.plan.Source;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;

/**
 * Data that can be restored, with the chain that restores it. For a log, it is the stretch of whole seconds that is
 * replayed onto one base. For any other Backup, it is the one moment at which that Backup ended.
 */
public record RecoveryPoint(BackupChain chain, Instant start, Instant end) {

    /** Of two points that end together, the one that needs no replay counts as newer. */
    public static final Comparator<RecoveryPoint> NEWER = comparing(RecoveryPoint::end)
            .thenComparing(point -> !point.replays())
            .thenComparing(point -> point.backup().name());

    /** The Backup that a Restore of this point names. */
    public Backup backup() {
        return chain.head().backup();
    }

    public boolean replays() {
        return chain.head().type() == BackupType.Continuous;
    }

    public boolean holds(Instant time) {
        return !time.isBefore(start) && !time.isAfter(end);
    }

    /** Every Backup that is read, oldest first. */
    public List<Backup> backups() {
        return chain.members().stream().map(Source::backup).toList();
    }
}
