package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Backups of the source namespace, and their ActionSets, by name. A Backup of any other namespace never gets in. */
public record Library(
        Map<String, Backup> backups, Map<String, ActionSet> actionSets, Map<String, BackupPolicy> policies) {

    /** A library that knows the Backups' histories from their labels alone. */
    public Library(Map<String, Backup> backups, Map<String, ActionSet> actionSets) {
        this(backups, actionSets, Map.of());
    }

    /** The same library, with a policy of its namespace that may know of a newer history than the Backups do. */
    public Library with(Optional<BackupPolicy> policy) {
        return new Library(
                backups,
                actionSets,
                policy.map(found -> Map.of(found.getMetadata().getName(), found))
                        .orElse(Map.of()));
    }

    public static Library of(String namespace, Collection<Backup> backups, Collection<ActionSet> actionSets) {
        return new Library(
                backups.stream()
                        .filter(backup -> namespace.equals(backup.getMetadata().getNamespace()))
                        .collect(toMap(Backup::name, backup -> backup, (first, second) -> first)),
                actionSets.stream().collect(toMap(ActionSet::name, set -> set, (first, second) -> first)));
    }

    public static Optional<String> actionSetName(Backup backup) {
        return Optional.ofNullable(backup.status().backupMethod())
                .map(BackupMethod::actionSetName)
                .filter(name -> !name.isEmpty());
    }

    /** The Backup as a source, or why it is none. */
    public Verdict<Source> source(Backup backup) {
        String name = "Backup " + ObjectKey.of(backup);
        if (backup.mayHaveLostFiles()) {
            return refuse(Reason.BackupUnusable, name + " is being deleted. Choose another Backup.");
        }
        if (backup.inPhase(Backup.FAILED)) {
            return refuse(
                    Reason.BackupUnusable,
                    name + " is Failed; its status.failureReason says why. Choose a Completed Backup.");
        }
        BackupMethod method = backup.status().backupMethod();
        if (method == null) {
            return backup.inPhase(Backup.COMPLETED)
                    ? refuse(
                            Reason.BackupUnusable,
                            name
                                    + " has no status.backupMethod, so nothing says how to restore it. If it was imported, import its status too.")
                    : unfinished(backup);
        }
        return typed(backup, method)
                .then(source -> backup.inPhase(Backup.COMPLETED)
                                || (source.type() == BackupType.Continuous && backup.inPhase(Backup.RUNNING))
                        ? go(source)
                        : unfinished(backup));
    }

    /** The Backup's method, ActionSet and type, whether or not it can be restored. The result is empty if they are not known. */
    public Optional<Source> kindOf(Backup backup) {
        return Optional.ofNullable(backup.status().backupMethod())
                .flatMap(method -> typed(backup, method)
                        .match(Optional::of, wait -> Optional.empty(), refusal -> Optional.empty()));
    }

    private Verdict<Source> typed(Backup backup, BackupMethod method) {
        Optional<String> name = actionSetName(backup);
        if (name.isEmpty()) {
            return method.takesSnapshots()
                    ? go(new Source(backup, method, Optional.empty(), BackupType.Full))
                    : refuse(
                            Reason.BackupUnusable,
                            "Backup %s names no ActionSet and holds no snapshot, so nothing can restore it. Choose another Backup."
                                    .formatted(ObjectKey.of(backup)));
        }
        ActionSet actionSet = actionSets.get(name.get());
        if (actionSet == null) {
            return waitFor(
                    Reason.ActionSetNotFound,
                    "Waiting for ActionSet %s, which Backup %s was taken with. Install it, or its addon."
                            .formatted(name.get(), ObjectKey.of(backup)));
        }
        String type = requireNonNullElse(actionSet.getSpec().backupType(), "Full");
        return BackupType.named(type)
                .map(known -> go(new Source(backup, method, Optional.of(actionSet), known)))
                .orElseGet(() -> refuse(
                        Reason.BackupUnusable,
                        "ActionSet %s has backupType %s. Correct it to one of %s."
                                .formatted(name.get(), type, List.of(BackupType.values()))));
    }

    private static Verdict<Source> unfinished(Backup backup) {
        return waitFor(
                Reason.BackupNotReady,
                "Waiting for Backup %s to complete; it is %s."
                        .formatted(
                                ObjectKey.of(backup),
                                requireNonNullElse(backup.status().phase(), "New")));
    }
}
