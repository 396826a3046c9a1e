package dev.rekindle.dp.plan.internal;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.dp.backup.plan.Retention;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The Backups of one database that a {@link PolicyChoice} considers, and what a person should be told about those that
 * it does not choose.
 *
 * @param backups the Backups that hold data, oldest first
 * @param points the recovery points of those Backups, whether or not they suit the request
 */
record Candidates(BackupCatalog catalog, Suitability suitability, List<Backup> backups, List<RecoveryPoint> points) {

    private static final int MOST_NAMED = 5;

    List<RecoveryPoint> suitable() {
        return points.stream()
                .filter(point -> suitability.exclusion(point).isEmpty())
                .toList();
    }

    /** A Backup whose ActionSet is missing may well suit, so older data must not be restored in its place. */
    Optional<Problem> awaitedActionSet(Optional<Instant> chosen) {
        String method = suitability.reference().method();
        return endingAfter(chosen.orElse(Instant.MIN))
                .filter(backup ->
                        method == null || method.equals(backup.getSpec().backupMethod()))
                .flatMap(backup -> catalog.library().source(backup).obstacle().stream())
                .filter(problem -> problem.reason() == Reason.ActionSetNotFound)
                .findFirst();
    }

    /** Gives the Backups whose data is later than the moment, newest first. */
    private Stream<Backup> endingAfter(Instant moment) {
        return backups.stream()
                .filter(backup -> backup.end().orElseThrow().getEpochSecond() > moment.getEpochSecond())
                .sorted(Retention.NEWER.reversed());
    }

    /** Gives a sentence for each of the newest Backups that end after the moment and do not suit. Each starts with a space. */
    String passedOver(Instant moment, List<RecoveryPoint> suitable) {
        Set<String> usable = namesOf(suitable);
        return endingAfter(moment)
                .filter(backup -> !usable.contains(backup.name()))
                .limit(MOST_NAMED)
                .map(backup -> " " + whyPassedOver(backup))
                .collect(joining());
    }

    private String whyPassedOver(Backup backup) {
        return points.stream()
                .filter(point -> point.backup().name().equals(backup.name()))
                .max(RecoveryPoint.NEWER)
                .map(point -> "Backup %s %s."
                        .formatted(
                                backup.name(),
                                suitability.exclusion(point).orElse("holds fewer of the volumes than another Backup")))
                .orElseGet(
                        () -> "Backup %s cannot be restored. %s".formatted(backup.name(), catalog.whyUnusable(backup)));
    }

    private static Set<String> namesOf(List<RecoveryPoint> some) {
        return some.stream().map(point -> point.backup().name()).collect(toSet());
    }

    /** The warning for a request that wants the newest data, if later data was stored that would suit, or is damaged. */
    Optional<String> laterData(RecoveryPoint chosen, List<RecoveryPoint> suitable) {
        Set<String> restorable = namesOf(points);
        Set<String> suiting = namesOf(suitable());
        Set<String> whole = namesOf(suitable);
        return endingAfter(chosen.end())
                .filter(backup -> suiting.contains(backup.name()) || !restorable.contains(backup.name()))
                .findFirst()
                .map(later -> "The data is that of %s, though Backup %s reaches %s. %s"
                        .formatted(
                                chosen.end(),
                                later.name(),
                                later.end().orElseThrow(),
                                whole.contains(later.name())
                                        ? "That time lies in no window. Name that Backup, or leave the time out."
                                        : whyPassedOver(later)));
    }

    /** The warning for a Full or Selective Backup that has less than half the size of the one before it. */
    Optional<String> shrinkage(RecoveryPoint chosen) {
        Backup base = chosen.backups().get(0);
        Optional<Long> size = Sizes.of(base).filter(any -> !catalog.isLog(base));
        return backups.stream()
                .filter(other ->
                        other.getSpec().backupMethod().equals(base.getSpec().backupMethod())
                                && Retention.NEWER.compare(other, base) < 0)
                .max(Retention.NEWER)
                .filter(before ->
                        size.isPresent() && size.get() < Sizes.of(before).orElse(0L) / 2)
                .map(before ->
                        "Backup %s has %s, which is less than half the %s of Backup %s before it. It may have been taken after data was lost. If so, name the earlier Backup or an earlier time."
                                .formatted(
                                        base.name(),
                                        Sizes.text(size.orElseThrow()),
                                        Sizes.text(Sizes.of(before).orElseThrow()),
                                        before.name()));
    }
}
