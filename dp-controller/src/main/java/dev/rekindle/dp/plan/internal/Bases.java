package dev.rekindle.dp.plan.internal;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.kube.model.Meta;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Which Backups a log can be replayed onto. The planner and retention both ask here, so that they cannot disagree. */
public final class Bases {
    private static final List<String> IDENTITY = List.of(Labels.CLUSTER_UID, Labels.INSTANCE, Labels.COMPONENT_NAME);

    private final Backup log;
    private final Library library;
    private final boolean mustFillVolumes;
    /** The log's volumes that some base holds. Its method may mount others, such as certificates, that none does. */
    private final List<String> volumes;

    /** With {@code fillsClaims}, a base must fill volumes even if the log itself is loaded into a Pod. */
    public Bases(Backup log, Library library, boolean fillsClaims) {
        this.log = log;
        this.library = library;
        this.mustFillVolumes = fillsClaims || fillsVolumes(log);
        Set<String> held = library.backups().values().stream()
                .filter(backup -> unfit(backup).isEmpty() && completed(backup))
                .flatMap(backup -> volumesOf(backup).stream())
                .collect(toSet());
        List<String> shared = volumesOf(log).stream().filter(held::contains).toList();
        this.volumes = shared.isEmpty() ? volumesOf(log) : shared;
    }

    /** The first moment that a log must hold for a restore to that time: the end of its base, if it has one. */
    public static Instant neededFrom(Optional<Backup> base, String restoreTime) {
        return base.flatMap(Backup::end).orElse(Instant.parse(restoreTime));
    }

    /** Why the Backup is of another database, if it is. */
    public Optional<String> stranger(Backup candidate) {
        List<String> carried = IDENTITY.stream()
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

    /** Why the log cannot be replayed onto the Backup up to that time, if it cannot. */
    public Optional<String> exclusion(Backup candidate, Instant time) {
        return unfit(candidate).or(() -> untimely(candidate, time)).or(() -> lackingVolume(candidate));
    }

    /** The Backups that it can be replayed onto up to that time, oldest first. */
    public List<Backup> reaching(Instant time) {
        return library.backups().values().stream()
                .filter(backup -> exclusion(backup, time).isEmpty())
                .sorted(comparing((Backup backup) -> backup.end().orElseThrow()).thenComparing(Backup::name))
                .toList();
    }

    private Optional<String> unfit(Backup candidate) {
        return stranger(candidate).or(() -> {
            if (!Meta.hasLabel(candidate, Labels.BACKUP_TYPE, "Full")
                    && !Meta.hasLabel(candidate, Labels.BACKUP_TYPE, "Incremental")) {
                return Optional.of("not labelled Full or Incremental");
            }
            return mustFillVolumes && !fillsVolumes(candidate) ? Optional.of("fills no volume") : Optional.empty();
        });
    }

    private Optional<String> untimely(Backup candidate, Instant time) {
        if (!completed(candidate) || candidate.end().isEmpty()) {
            return Optional.of("not Completed");
        }
        Instant ended = candidate.end().get();
        if (ended.isBefore(log.start().orElse(Instant.MAX))) {
            return Optional.of("ended " + ended + ", before archiving began");
        }
        return ended.isAfter(time) ? Optional.of("ended " + ended + ", after that time") : Optional.empty();
    }

    /** A method that names no volume may fill any, by the claims' mountPath. */
    private Optional<String> lackingVolume(Backup candidate) {
        List<String> own = volumesOf(candidate);
        return volumes.stream()
                .filter(volume -> mustFillVolumes && !own.isEmpty() && !own.contains(volume))
                .findFirst()
                .map(volume -> "does not hold volume " + volume);
    }

    private static boolean completed(Backup backup) {
        return backup.inPhase(Backup.COMPLETED)
                || (backup.deletionPending() && backup.status().failureReason() == null);
    }

    /** Without its ActionSet, a Backup is taken for a dump only if the log's method names volumes and its own does not. */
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

    private static String policy(Backup backup) {
        return Meta.label(backup, Labels.BACKUP_POLICY).orElse(backup.getSpec().backupPolicyName());
    }
}
