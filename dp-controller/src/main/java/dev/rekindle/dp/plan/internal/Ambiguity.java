package dev.rekindle.dp.plan.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toCollection;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.Destination;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.plan.Source;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Finds out whether a policy's Backups hold different things, so that their age cannot choose between them.
 *
 * @param policy the policy, as it is written in messages
 */
record Ambiguity(ObjectKey policy, RestoreSpec.BackupRef reference, Destination destination) {

    /** Keeps the Backups of the database that the request names, and refuses if several databases are left. */
    Verdict<List<Backup>> ofOneDatabase(List<Backup> backups) {
        List<Backup> wanted = backups.stream().filter(this::isOfNamedDatabase).toList();
        if (wanted.isEmpty() && !backups.isEmpty()) {
            List<String> known = backups.stream()
                    .flatMap(backup -> DatabaseId.of(backup).stream())
                    .map(DatabaseId::value)
                    .distinct()
                    .toList();
            return refuse(
                    Reason.BackupNotFound,
                    "Policy %s has no Backup of database %s. Remove databaseId, or set it to one of: %s."
                            .formatted(policy, reference.databaseId(), Text.list(known)));
        }
        List<String> databases = DatabaseId.conflictsAmong(wanted).entrySet().stream()
                .map(database -> "%s (newest Backup %s, until %s)"
                        .formatted(
                                database.getKey(),
                                database.getValue().name(),
                                database.getValue().end().orElseThrow()))
                .toList();
        return databases.isEmpty()
                ? go(wanted)
                : refuse(
                        Reason.SourceAmbiguous,
                        "The Backups of policy %s come from %d different databases, and the newest may not be the one that you mean. Name a Backup, or set databaseId to one of: %s."
                                .formatted(policy, databases.size(), Text.list(databases)));
    }

    private boolean isOfNamedDatabase(Backup backup) {
        return reference.databaseId() == null
                || DatabaseId.of(backup)
                        .filter(id -> id.value().equals(reference.databaseId()))
                        .isPresent();
    }

    /** Keeps the points that hold every volume that any of them could fill. A dump for a new Cluster needs no volume. */
    Verdict<List<RecoveryPoint>> withEveryVolume(List<RecoveryPoint> points) {
        Set<String> wanted = points.stream()
                .flatMap(point -> Suitability.volumesOf(point).stream())
                .filter(volume ->
                        destination.volumes().isEmpty() || destination.volumes().contains(volume))
                .collect(toCollection(TreeSet::new));
        List<RecoveryPoint> whole = points.stream()
                .filter(point -> Suitability.volumesOf(point).containsAll(wanted)
                        || !point.chain().members().get(0).fillsVolumes())
                .toList();
        return whole.isEmpty() && !points.isEmpty()
                ? refuse(
                        Reason.SourceAmbiguous,
                        "The Backups of policy %s hold different volumes, and none holds all of %s. Set method to one of: %s."
                                .formatted(policy, Text.list(wanted), methodsOf(points)))
                : go(whole);
    }

    private static String methodsOf(List<RecoveryPoint> points) {
        return Text.list(points.stream()
                .map(point -> point.backup().getSpec().backupMethod())
                .distinct()
                .sorted()
                .toList());
    }

    /** Objects if another suitable point holds something that the chosen point lacks. */
    Optional<Problem> objection(RecoveryPoint chosen, List<RecoveryPoint> suitable) {
        return namesake(chosen.backup())
                .or(() -> otherTargets(chosen, suitable))
                .or(() -> otherParameters(chosen, suitable))
                .or(() -> sideMethod(chosen, suitable));
    }

    /**
     * Some addons have a Full method that stores only settings, such as Redis' for rebuilding an instance. Nothing marks such
     * a method, but its Backups are tiny beside another method's, or no schedule takes them.
     */
    private Optional<Problem> sideMethod(RecoveryPoint chosen, List<RecoveryPoint> suitable) {
        Source own = chosen.chain().members().get(0);
        if (reference.method() != null || chosen.replays()) {
            return Optional.empty();
        }
        List<Source> alike = suitable.stream()
                .map(point -> point.chain().members().get(0))
                .filter(base -> base.type() != BackupType.Continuous && base.fillsVolumes() == own.fillsVolumes())
                .toList();
        Predicate<Source> ofOwnMethod = base -> methodOf(base).equals(methodOf(own));
        boolean unscheduled = alike.stream().filter(ofOwnMethod).noneMatch(Ambiguity::isScheduled);
        return alike.stream()
                .filter(ofOwnMethod.negate())
                .map(Source::backup)
                .max(Retention.NEWER)
                .filter(other ->
                        (unscheduled && alike.stream().anyMatch(Ambiguity::isScheduled)) || dwarfs(other, own.backup()))
                .map(other -> Reason.SourceAmbiguous.because(
                        "The newest Backup of policy %s is %s, but its method %s may not hold the database: it is not scheduled, or it stores far less than method %s. Set method to the one that you mean."
                                .formatted(
                                        policy,
                                        chosen.backup().name(),
                                        methodOf(own),
                                        other.getSpec().backupMethod())));
    }

    private static String methodOf(Source source) {
        return source.backup().getSpec().backupMethod();
    }

    /** An imported Backup has its schedule's name in an annotation. */
    private static boolean isScheduled(Source source) {
        return Meta.label(source.backup(), Labels.SCHEDULE)
                .or(() -> Meta.annotation(source.backup(), Labels.SCHEDULE))
                .isPresent();
    }

    /** Compression does not explain a factor of fifty. A snapshot reports the size of its whole volume, which says nothing. */
    private static boolean dwarfs(Backup other, Backup own) {
        return !requireNonNull(other.status().backupMethod()).takesSnapshots()
                && Sizes.of(own)
                        .filter(size -> size < Sizes.of(other).orElse(0L) / 50)
                        .isPresent();
    }

    /** A Cluster that was created again has its predecessor's policy name, and at first only that predecessor's Backups. */
    private Optional<Problem> namesake(Backup chosen) {
        return destination
                .cluster()
                .filter(cluster -> reference.databaseId() == null
                        && cluster.key().namespace().equals(policy.namespace())
                        && Meta.hasLabel(chosen, Labels.INSTANCE, cluster.key().name()))
                .flatMap(cluster -> Meta.label(chosen, Labels.CLUSTER_UID).filter(uid -> !uid.equals(cluster.uid())))
                .map(uid -> Reason.SourceAmbiguous.because(
                        "Backup %s of policy %s is of an earlier Cluster of the same name, so a new replica would start on another database's data. Take a Backup first, or set databaseId to %s if you mean that data."
                                .formatted(chosen.name(), policy, uid)));
    }

    /** Among several targets of one Backup, the Restore planner chooses or refuses. It takes a single target unasked. */
    private Optional<Problem> otherTargets(RecoveryPoint chosen, List<RecoveryPoint> suitable) {
        Set<String> names = suitable.stream()
                .flatMap(point -> BaseRules.targetNames(point.backup()).stream())
                .collect(toCollection(TreeSet::new));
        if (!requireNonNullElse(reference.sourceTargetName(), "").isEmpty()
                || chosen.backup().status().allTargets().size() > 1
                || names.size() < 2) {
            return Optional.empty();
        }
        String remedy = destination.form() == Destination.Form.NEW_CLUSTER ? "Set method" : "Set sourceTargetName";
        return Optional.of(Reason.SourceTargetAmbiguous.because(
                "Policy %s has Backups of the targets %s, and its newest Backup %s holds only one target. %s, or name a Backup."
                        .formatted(policy, Text.list(names), chosen.backup().name(), remedy)));
    }

    /** The parameters of a dump say which part of the server it holds. Their values are not shown, as in a receipt. */
    private Optional<Problem> otherParameters(RecoveryPoint chosen, List<RecoveryPoint> suitable) {
        Backup.Spec own = chosen.backup().getSpec();
        return suitable.stream()
                .filter(point -> !chosen.chain().head().fillsVolumes()
                        && !point.chain().head().fillsVolumes()
                        && point.replays() == chosen.replays())
                .map(RecoveryPoint::backup)
                .filter(other -> !Set.copyOf(other.getSpec().parameters()).equals(Set.copyOf(own.parameters())))
                .max(Retention.NEWER)
                .map(other -> Reason.SourceAmbiguous.because(
                        "Backups %s and %s of policy %s were taken with different parameters, so they may hold different data. Name the Backup that you mean, or its method if that differs."
                                .formatted(chosen.backup().name(), other.name(), policy)));
    }
}
