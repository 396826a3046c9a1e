package dev.rekindle.dp.plan.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.Destination;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.dp.plan.Source;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The rules for which of a policy's recovery points suit a request, whatever their age.
 *
 * @param targetsAreNamed whether any Backup of the policy names its target
 */
record Suitability(
        RestoreSpec.BackupRef reference, RestoreTime time, Destination destination, boolean targetsAreNamed) {

    /** Says why the point does not suit the request, if it does not. The words complete "Backup X ...". */
    Optional<String> exclusion(RecoveryPoint point) {
        return otherMethod(point)
                .or(() -> wrongForm(point))
                .or(() -> partial(point))
                .or(() -> missingVolume(point))
                .or(() -> missingTarget(point));
    }

    /** A point in time has two methods, the log's and the base's, and either may be named. */
    private Optional<String> otherMethod(RecoveryPoint point) {
        List<Backup> named = time instanceof RestoreTime.None ? List.of(point.backup()) : point.backups();
        return reference.method() == null
                        || named.stream()
                                .anyMatch(backup ->
                                        backup.getSpec().backupMethod().equals(reference.method()))
                ? Optional.empty()
                : Optional.of("is of method " + point.backup().getSpec().backupMethod());
    }

    private Optional<String> wrongForm(RecoveryPoint point) {
        Source head = point.chain().head();
        if (destination.needsFiles() && !point.chain().links().get(0).source().fillsVolumes()) {
            return Optional.of("fills no volume");
        }
        return switch (destination.form()) {
            case CLAIMS, ROLLBACK -> onlyIf(!head.fillsVolumes(), "needs a readyConfig");
            case NEW_REPLICAS ->
                onlyIf(!head.fillsVolumes(), "is loaded into a running Pod")
                        .or(() -> onlyIf(
                                point.replays() && time instanceof RestoreTime.None,
                                "is a log, which a scale-out replays only if it is given a time"));
            case PODS ->
                onlyIf(point.chain().members().stream().anyMatch(Source::fillsVolumes), "fills volumes")
                        .or(() -> onlyIf(head.postReady().isEmpty(), "has no postReady step"));
            case CLAIMS_THEN_PODS, NEW_CLUSTER -> Optional.empty();
        };
    }

    private Optional<String> partial(RecoveryPoint point) {
        boolean wholeDatabaseIsExpected = destination.form() != Destination.Form.PODS && reference.method() == null;
        return onlyIf(
                wholeDatabaseIsExpected && point.chain().head().type() == BackupType.Selective,
                "is Selective, and is chosen only if its method is named");
    }

    /**
     * A Restore must fill every claim, though a method that names no volume may fill any claim by its mountPath. A new
     * replica may have volumes that stay empty, and a Rollback itself says which of its volumes are not covered.
     */
    private Optional<String> missingVolume(RecoveryPoint point) {
        Set<String> held = volumesOf(point);
        if (destination.form() == Destination.Form.NEW_REPLICAS || destination.form() == Destination.Form.ROLLBACK) {
            return onlyIf(Collections.disjoint(held, destination.volumes()), "holds none of the replica's volumes");
        }
        return destination.volumes().stream()
                .sorted()
                .filter(volume -> !held.isEmpty() && !held.contains(volume))
                .findFirst()
                .map(volume -> "does not hold volume " + volume);
    }

    /** The volumes that the point's first Backup holds. A log alone cannot fill a volume that its base lacks. */
    static Set<String> volumesOf(RecoveryPoint point) {
        Source first = point.chain().members().get(0);
        return first.fillsVolumes() ? Set.copyOf(first.method().volumeNames()) : Set.of();
    }

    private Optional<String> missingTarget(RecoveryPoint point) {
        return onlyIf(
                !point.backups().stream().allMatch(this::holdsTarget),
                "does not hold target " + reference.sourceTargetName());
    }

    boolean holdsTarget(Backup backup) {
        String wanted = requireNonNullElse(reference.sourceTargetName(), "");
        return wanted.isEmpty()
                || !targetsAreNamed
                || BaseRules.targetNames(backup).contains(wanted);
    }

    private static Optional<String> onlyIf(boolean condition, String exclusion) {
        return condition ? Optional.of(exclusion) : Optional.empty();
    }
}
