package dev.rekindle.cnpg.plan;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.internal.Lsn;
import dev.rekindle.cnpg.plan.internal.TargetTime;
import dev.rekindle.cnpg.plan.internal.TimelineHistory;
import dev.rekindle.kube.model.Text;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Chooses the backup that a recovery starts from. */
public final class BackupChoice {

    private BackupChoice() {}

    /**
     * Returns the newest backup that can reach the target, or refuses. The list must be oldest first. It must not hold
     * backups from abandoned parts of a timeline, which only the history files can tell.
     */
    public static Catalog.Entry of(List<Catalog.Entry> backups, PostgresCluster.Target target) {
        Predicate<Catalog.Entry> fits = target.backupId().isEmpty()
                ? endsBefore(target).and(notAfterTimeline(target.timeline()))
                : backup -> backup.label().equals(target.backupId());
        return backups.stream()
                .filter(fits)
                .reduce((older, newer) -> newer)
                .orElseThrow(() -> noneFits(backups, target));
    }

    private static PluginException noneFits(List<Catalog.Entry> backups, PostgresCluster.Target target) {
        List<String> available = backups.stream()
                .map(backup -> "%s (ended %s at LSN %s)".formatted(backup.label(), backup.stopped(), backup.lastLsn()))
                .toList();
        return PluginException.refusal(
                "No backup can reach the recovery target (%s). A backup must have ended before it. The stanza holds: %s. Choose another target."
                        .formatted(target.describe(), Text.list(available)));
    }

    private static Predicate<Catalog.Entry> endsBefore(PostgresCluster.Target target) {
        if (!target.time().isEmpty()) {
            // pgBackRest truncates the stop time to whole seconds, so the backup may have ended up to a second later.
            Instant time = TargetTime.parse(target.time())
                    .orElseThrow(() -> unreadable("targetTime", target.time(), "2026-01-31T12:00:00Z"))
                    .moment();
            return backup -> !backup.stopped().plusSeconds(1).isAfter(time);
        }
        if (!target.lsn().isEmpty()) {
            Lsn position =
                    Lsn.parse(target.lsn()).orElseThrow(() -> unreadable("targetLSN", target.lsn(), "16/B374D848"));
            return backup -> Lsn.parse(backup.lastLsn())
                    .filter(end -> end.compareTo(position) < 0)
                    .isPresent();
        }
        return backup -> true;
    }

    /** A numeric targetTLI rules out backups that began on a later timeline. Any other value rules out none. */
    private static Predicate<Catalog.Entry> notAfterTimeline(String timeline) {
        Optional<Long> number = TimelineHistory.numbered(timeline);
        return backup -> number.isEmpty()
                || (Segments.isSegment(backup.firstWal())
                        && TimelineHistory.timelineOf(backup.firstWal()) <= number.get());
    }

    private static PluginException unreadable(String field, String text, String example) {
        return new PluginException(
                PluginException.Code.INVALID_ARGUMENT,
                "recoveryTarget.%s is \"%s\", which cannot be read. Write it like %s."
                        .formatted(field, Text.shorten(text, 80), example));
    }
}
