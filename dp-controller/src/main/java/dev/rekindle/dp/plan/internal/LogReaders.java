package dev.rekindle.dp.plan.internal;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * Decides whether an archiver may go on pruning while its log is read. Stopping the pruning takes a restart of the
 * archiver, so that is done only for a reader whose part of the log is about to expire.
 */
public record LogReaders(
        BackupCatalog catalog, Backup log, List<Restore> restores, List<OpsRequest> requests, Instant now) {
    /** The time that Rekindle has to notice, and to replace the archiver. A short log gets an eighth of its length. */
    private static final Duration MARGIN = Duration.ofHours(1);

    /** Most readers have a plan within this time, and then their base is known. */
    private static final Duration TIME_TO_PLAN = Duration.ofMinutes(1);

    /** Whether a log of this length holds all that its readers need, with time to spare. */
    public boolean canDoWith(Duration length) {
        Instant expiring = now.minus(length).plus(Collections.min(List.of(MARGIN, length.dividedBy(8))));
        return Stream.concat(ofPinnedPlans(), ofUndecidedReaders()).allMatch(expiring::isBefore);
    }

    private Stream<Instant> ofPinnedPlans() {
        return restores.stream()
                .filter(restore -> !restore.status().ended())
                .flatMap(restore -> Stream.ofNullable(restore.status().plan()))
                .filter(plan ->
                        plan.backups().stream().anyMatch(pin -> pin.uid().equals(Meta.uid(log))))
                .map(plan -> plan.backups().get(Math.max(0, plan.backups().size() - 2)))
                .map(base -> catalog.named(base.name())
                        .filter(found -> !found.name().equals(log.name()))
                        .map(LogReaders::startOf)
                        .orElse(Instant.MIN));
    }

    /** A reader that has not chosen yet may choose the oldest base. */
    private Stream<Instant> ofUndecidedReaders() {
        List<Restore> unplanned = restores.stream()
                .filter(restore -> restore.status().plan() == null && isWaiting(restore))
                .toList();
        List<OpsRequest> undecided =
                requests.stream().filter(request -> isWaiting(request)).toList();
        return BackupReaders.first(catalog, log, unplanned, undecided).stream()
                .map(reader -> catalog.bases(log, now, /* fillsClaims= */ false).stream()
                        .map(LogReaders::startOf)
                        .min(Instant::compareTo)
                        .orElse(Instant.MIN));
    }

    private boolean isWaiting(HasMetadata reader) {
        return !Meta.within(TIME_TO_PLAN, Meta.created(reader), now);
    }

    private static Instant startOf(Backup base) {
        return base.start().or(base::end).orElse(Instant.MIN);
    }
}
