package dev.rekindle.dp.backup.internal;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.PodSelector;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.dp.backup.plan.BackupPlanner;
import dev.rekindle.dp.backup.plan.Recipe;
import dev.rekindle.dp.backup.plan.internal.Succession;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.TargetPods;
import dev.rekindle.kube.internal.Step;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.smallrye.mutiny.Uni;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Starts a new Backup: labels it, chooses its Pods, and gives the status in which it is Running. */
record BackupStart(Pass pass, Backup backup) {
    Step<BackupStatus> run() {
        return new RecipeReader(pass, backup.getSpec())
                .toStart(backup)
                .then(recipe -> Step.from(readOthers())
                        .check(others -> isLabelled(recipe, others))
                        .check(others -> Step.of(Succession.awaitLog(backup, others)))
                        .then(others -> choosePods(recipe, others)));
    }

    /** Only a history's first base waits for other Backups, so only that is woken by their changes. */
    private Uni<List<Backup>> readOthers() {
        return Succession.isFirstBase(backup)
                ? pass.freshList(Kind.BACKUP, Query.in(pass.namespace()))
                : new OtherBackups(pass, backup).read(unreadable -> false);
    }

    /** Writes the labels and the location first. That change brings the next pass, which then goes ahead. */
    private Step<?> isLabelled(Recipe recipe, List<Backup> others) {
        Map<String, String> labels = new HashMap<>(BackupPlanner.labels(backup, recipe));
        Succession.historyFor(recipe.policy(), others).ifPresent(history -> labels.put(Labels.HISTORY, history.id()));
        return Step.from(new RepositoryCopies(pass, recipe.repo()).location())
                .map(location ->
                        location.map(place -> Map.of(Labels.STORED_AT, place)).orElse(Map.of()))
                .then(annotations -> ensureMetadata(labels, annotations));
    }

    private Step<Backup> ensureMetadata(Map<String, String> labels, Map<String, String> annotations) {
        ObjectMeta metadata = backup.getMetadata();
        if (metadata.getLabels().entrySet().containsAll(labels.entrySet())
                && metadata.getAnnotations().entrySet().containsAll(annotations.entrySet())) {
            return Step.go(backup);
        }
        Map<String, ?> patch = Map.of("metadata", Map.of("labels", labels, "annotations", annotations));
        return Step.from(pass.api().patch(Kind.BACKUP, backup, patch))
                .then(() -> Step.waitFor(Reason.Starting.because("The Backup is starting.")));
    }

    private Step<BackupStatus> choosePods(Recipe recipe, List<Backup> others) {
        // A Continuous Backup starts with the Pods that exist, and takes up the others as they come.
        List<PodSelector> mustBeComplete = BackupReconciler.isContinuous(backup)
                ? List.of()
                : recipe.policy().targetsOf(recipe.method()).stream()
                        .map(target -> requireNonNull(target.podSelector()))
                        .toList();
        return TargetPods.read(pass, mustBeComplete)
                .decide(pods -> BackupPlanner.start(backup, recipe, pods, others, pass.now()));
    }
}
