package dev.rekindle.dp.plan.internal;

import static java.util.stream.Collectors.toCollection;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.kube.model.Meta;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What must be kept so that every moment of a log's retention period can be restored. Ask {@link BackupCatalog}, which
 * applies it.
 *
 * @param bases the log's bases, oldest first
 */
record LogRetention(Backup log, List<Backup> bases, Instant now) {
    /**
     * The log's length is rounded up to one of so many steps of its period, because each change of the length restarts
     * the archiver.
     */
    private static final int STEPS = 28;

    static boolean unexpired(Backup backup, Instant now) {
        return !Meta.terminating(backup)
                && !backup.inPhase(Backup.FAILED)
                && Retention.expiry(backup.getSpec(), backup.status())
                        .filter(at -> !now.isBefore(at))
                        .isEmpty();
    }

    /**
     * Gives the bases that stay even if they have expired. The oldest base stays because it reaches all of the log's
     * range. The base that reaches the start of the retention period stays, and the base after it, so that the range
     * can move on. If all bases have expired, the newest stays too, to spare a long replay.
     *
     * @param deliberate whether a person is deleting the base in question, which the rule for the retention period does
     *     not prevent
     */
    List<Backup> keptBases(boolean deliberate) {
        List<Backup> staying = staying();
        if (staying.isEmpty()) {
            return bases;
        }
        List<Backup> kept = new ArrayList<>(List.of(staying.get(0)));
        Retention.period(log.getSpec())
                .filter(period -> log.inPhase(Backup.RUNNING) && !deliberate)
                .ifPresent(
                        period -> kept.addAll(basesFor(period).stream().limit(2).toList()));
        if (staying.stream().noneMatch(base -> unexpired(base, now))) {
            kept.add(staying.get(staying.size() - 1));
        }
        return kept;
    }

    /**
     * Gives the retention period plus the longest gap between bases, since the oldest moment of the period is reached
     * from the base before that moment. With regular bases the result stays the same from day to day. It is empty if
     * the log is kept for ever.
     */
    Optional<Duration> logLength() {
        return Retention.period(log.getSpec()).map(this::withLongestGap);
    }

    private Duration withLongestGap(Duration period) {
        Duration step = Collections.max(List.of(period.dividedBy(STEPS), Duration.ofMinutes(1)));
        return gaps(period)
                .max(Duration::compareTo)
                .map(gap -> period.plus(step.multipliedBy(gap.dividedBy(step) + 1)))
                .orElse(period);
    }

    private Stream<Duration> gaps(Duration period) {
        List<Instant> ends =
                basesFor(period).stream().map(base -> base.end().orElseThrow()).collect(toCollection(ArrayList::new));
        // The time since the newest base counts as a gap well before the archiver could prune up to that base.
        if (!ends.isEmpty() && ends.get(ends.size() - 1).isBefore(now.minus(period.dividedBy(2)))) {
            ends.add(now);
        }
        return IntStream.range(1, ends.size())
                .mapToObj(index -> Duration.between(ends.get(index - 1), ends.get(index)));
    }

    /** Gives the newest base that had ended when the period began, or else the oldest base, and every base after it. */
    private List<Backup> basesFor(Duration period) {
        List<Backup> staying = staying();
        int endedBefore = (int) staying.stream()
                .filter(base -> !base.end().orElseThrow().isAfter(now.minus(period)))
                .count();
        return staying.subList(Math.max(0, endedBefore - 1), staying.size());
    }

    private List<Backup> staying() {
        return bases.stream().filter(base -> !Meta.terminating(base)).toList();
    }
}
