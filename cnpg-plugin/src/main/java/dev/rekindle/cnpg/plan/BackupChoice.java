package dev.rekindle.cnpg.plan;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.kube.model.Text;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Chooses the backup that a recovery starts from. */
public final class BackupChoice {
    private static final Pattern TIME = Pattern.compile(
            "(\\d{4}-\\d\\d-\\d\\d)[T ](\\d\\d:\\d\\d:\\d\\d(?:\\.\\d{1,9})?) ?(Z|[+-]\\d\\d(?::?\\d\\d)?)?");
    private static final Pattern LSN = Pattern.compile("(\\p{XDigit}{1,8})/(\\p{XDigit}{1,8})");

    private BackupChoice() {}

    /**
     * Returns the newest backup that can reach the target, or refuses. The list must be oldest first, and not empty.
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
            Instant time = parseTime(target.time());
            return backup -> !backup.stopped().plusSeconds(1).isAfter(time);
        }
        if (!target.lsn().isEmpty()) {
            long position = parseLsn(target.lsn());
            return backup ->
                    !backup.lastLsn().isEmpty() && Long.compareUnsigned(parseLsn(backup.lastLsn()), position) < 0;
        }
        return backup -> true;
    }

    /** A numeric targetTLI rules out backups that began on a later timeline. Any other value rules out none. */
    private static Predicate<Catalog.Entry> notAfterTimeline(String timeline) {
        if (!timeline.matches("\\d{1,10}")) {
            return backup -> true;
        }
        return backup -> Segments.isSegment(backup.firstWal())
                && Long.parseLong(backup.firstWal().substring(0, 8), 16) <= Long.parseLong(timeline);
    }

    /** Parses a targetTime. A time without a zone is taken as UTC. */
    private static Instant parseTime(String text) {
        Matcher parts = TIME.matcher(text);
        if (!parts.matches()) {
            throw unreadable("targetTime", text, "2026-01-31T12:00:00Z");
        }
        try {
            return LocalDateTime.parse(parts.group(1) + "T" + parts.group(2))
                    .toInstant(ZoneOffset.of(requireNonNullElse(parts.group(3), "Z")));
        } catch (DateTimeException e) {
            throw unreadable("targetTime", text, "2026-01-31T12:00:00Z");
        }
    }

    private static long parseLsn(String lsn) {
        Matcher halves = LSN.matcher(lsn);
        if (!halves.matches()) {
            throw unreadable("targetLSN", lsn, "16/B374D848");
        }
        return (Long.parseLong(halves.group(1), 16) << 32) | Long.parseLong(halves.group(2), 16);
    }

    private static PluginException unreadable(String field, String text, String example) {
        return new PluginException(
                PluginException.Code.INVALID_ARGUMENT,
                "recoveryTarget.%s is \"%s\", which cannot be read. Write it like %s."
                        .formatted(field, Text.shorten(text, 80), example));
    }
}
