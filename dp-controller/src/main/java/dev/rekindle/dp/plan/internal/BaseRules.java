package dev.rekindle.dp.plan.internal;

import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The rules for which Backups one Continuous Backup can be replayed onto. Ask {@link BackupCatalog}, which applies
 * them.
 */
final class BaseRules {
    static final List<String> IDENTITY_LABELS = List.of(Labels.CLUSTER_UID, Labels.INSTANCE, Labels.COMPONENT_NAME);

    private final Backup log;
    private final Library library;
    private final boolean mustFillVolumes;
    private final Optional<String> reportedId;

    /**
     * The log's volumes that some base holds. The log's method may mount other volumes, such as certificates, that no
     * base holds.
     */
    private final List<String> volumes;

    /** The names of the log's targets that some base holds. */
    private final Set<String> targets;

    /** With {@code fillsClaims}, a base must fill volumes even if the log itself is loaded into a Pod. */
    BaseRules(Backup log, Library library, boolean fillsClaims) {
        this.log = log;
        this.library = library;
        this.reportedId = DatabaseId.reported(log);
        this.mustFillVolumes = fillsClaims || fillsVolumes(log);
        List<Backup> bases = library.backups().values().stream()
                .filter(backup -> completed(backup) && wrongKind(backup).isEmpty())
                .toList();
        Set<String> held =
                bases.stream().flatMap(backup -> volumesOf(backup).stream()).collect(toSet());
        List<String> shared = volumesOf(log).stream().filter(held::contains).toList();
        this.volumes = shared.isEmpty() ? volumesOf(log) : shared;
        this.targets = bases.stream()
                .flatMap(backup -> targetNames(backup).stream())
                .filter(targetNames(log)::contains)
                .collect(toSet());
    }

    /** Says why the log cannot be replayed onto the candidate up to that time, if it cannot. */
    Optional<String> exclusion(Backup candidate, Instant time) {
        return wrongKind(candidate)
                .or(() -> wrongTime(candidate, time))
                .or(() -> missingVolume(candidate))
                .or(() -> otherTarget(candidate))
                .or(() -> Optional.of("of another history").filter(words -> Histories.differ(log, candidate)));
    }

    /** Says what shows that the candidate is a Backup of another database, if it is. */
    Optional<String> otherDatabase(Backup candidate) {
        return otherLabels(candidate).or(() -> otherReportedId(candidate));
    }

    private Optional<String> otherReportedId(Backup candidate) {
        return reportedId
                .flatMap(own -> DatabaseId.reported(candidate).filter(other -> !other.equals(own)))
                .map(other -> "of database " + other);
    }

    private Optional<String> otherLabels(Backup candidate) {
        List<String> carried = IDENTITY_LABELS.stream()
                .filter(key -> Meta.label(log, key).isPresent())
                .toList();
        if (carried.isEmpty()) {
            return policy(candidate).equals(policy(log)) ? Optional.empty() : Optional.of("of another policy");
        }
        return carried.stream()
                .filter(key -> !Meta.label(candidate, key).equals(Meta.label(log, key)))
                .findFirst()
                .map(key -> "label " + key + " differs");
    }

    private Optional<String> wrongKind(Backup candidate) {
        return otherDatabase(candidate).or(() -> wrongType(candidate));
    }

    private Optional<String> wrongType(Backup candidate) {
        if (!Meta.hasLabel(candidate, Labels.BACKUP_TYPE, "Full")
                && !Meta.hasLabel(candidate, Labels.BACKUP_TYPE, "Incremental")) {
            return Optional.of("not labelled Full or Incremental");
        }
        return mustFillVolumes && !fillsVolumes(candidate) ? Optional.of("fills no volume") : Optional.empty();
    }

    private Optional<String> wrongTime(Backup candidate, Instant time) {
        if (!completed(candidate) || candidate.end().isEmpty()) {
            return Optional.of("not Completed");
        }
        Instant ended = candidate.end().get();
        if (ended.isBefore(log.start().orElse(Instant.MAX))) {
            return Optional.of("ended " + ended + ", before archiving began");
        }
        return ended.isAfter(time) ? Optional.of("ended " + ended + ", after that time") : Optional.empty();
    }

    /** A method that names no volume may fill any volume, by the claims' mountPath. */
    private Optional<String> missingVolume(Backup candidate) {
        List<String> own = volumesOf(candidate);
        return volumes.stream()
                .filter(volume -> mustFillVolumes && !own.isEmpty() && !own.contains(volume))
                .findFirst()
                .map(volume -> "does not hold volume " + volume);
    }

    private Optional<String> otherTarget(Backup candidate) {
        List<String> own = targetNames(candidate);
        return targets.isEmpty() || own.isEmpty() || !Collections.disjoint(own, targets)
                ? Optional.empty()
                : Optional.of("of target " + Text.list(own));
    }

    /** The names of the Backup's targets. A target without a name is left out. */
    static List<String> targetNames(Backup backup) {
        return backup.status().allTargets().stream()
                .map(BackupTarget::nameOrEmpty)
                .filter(name -> !name.isEmpty())
                .toList();
    }

    private static boolean completed(Backup backup) {
        return backup.inPhase(Backup.COMPLETED)
                || (backup.deletionPending() && backup.status().failureReason() == null);
    }

    /**
     * Without its ActionSet, a Backup is taken for a dump only if the log's method names volumes and the Backup's own
     * method does not.
     */
    private boolean fillsVolumes(Backup backup) {
        return Optional.ofNullable(backup.status().backupMethod())
                        .filter(BackupMethod::takesSnapshots)
                        .isPresent()
                || Library.actionSetName(backup)
                        .map(library.actionSets()::get)
                        .map(actionSet -> actionSet.restoreSteps().prepareData() != null)
                        .orElseGet(() ->
                                !volumesOf(backup).isEmpty() || volumesOf(log).isEmpty());
    }

    private static List<String> volumesOf(Backup backup) {
        return Optional.ofNullable(backup.status().backupMethod())
                .map(BackupMethod::volumeNames)
                .orElse(List.of());
    }

    static String policy(Backup backup) {
        return Meta.label(backup, Labels.BACKUP_POLICY).orElse(backup.getSpec().backupPolicyName());
    }
}
