package dev.rekindle.dp.backup;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.BackupJobs;
import dev.rekindle.dp.backup.plan.BackupPlanner;
import dev.rekindle.dp.backup.plan.Copy;
import dev.rekindle.dp.backup.plan.Repositories;
import dev.rekindle.dp.backup.plan.ScriptReport;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.JobReports;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** One pass over a Backup that has not ended: choose its Pods, create its Jobs, or record how one has ended. */
record BackupRun(Pass pass, Backup backup, String datasafedImage) {

    private record Recipe(BackupPolicy policy, BackupMethod method, ActionSet actionSet, BackupRepo repo) {}

    Uni<Verdict<BackupStatus>> advance() {
        BackupStatus status = backup.status();
        if (!backup.inPhase(Backup.RUNNING)) {
            return recipe().chain(ifGo(this::start));
        }
        if (status.actions().isEmpty()
                || status.actions().size() != Copy.of(status.allTargets()).size()) {
            return just(
                    waitFor(Reason.BackupNotReady, "Something else started this Backup, so Rekindle leaves it alone."));
        }
        if (status.actions().stream().anyMatch(action -> action.objectRef() == null)) {
            return recipe().chain(ifGo(this::createJobs));
        }
        List<Integer> running = IntStream.range(0, status.actions().size())
                .filter(index ->
                        !Backup.COMPLETED.equals(status.actions().get(index).phase()))
                .boxed()
                .toList();
        if (running.isEmpty()) {
            return just(go(status.withPhase(Backup.COMPLETED)
                    .withCompletionTimestamp(pass.now())
                    .withDuration(
                            GoDuration.between(requireNonNullElse(status.startTimestamp(), pass.now()), pass.now()))));
        }
        // One end is recorded in a pass, and that write brings the next.
        return each(running, this::outcome)
                .map(all -> all.stream()
                        .filter(outcome -> !(outcome instanceof Verdict.Wait<BackupStatus>))
                        .findFirst()
                        .orElse(all.get(0)));
    }

    private Uni<Verdict<BackupStatus>> start(Recipe recipe) {
        Map<String, String> labels = BackupPlanner.labels(backup, recipe.repo());
        if (!backup.getMetadata().getLabels().entrySet().containsAll(labels.entrySet())) {
            // The change brings the next pass.
            return pass.api()
                    .patch(Kind.BACKUP, backup, Map.of("metadata", Map.of("labels", labels)))
                    .replaceWith(waitFor(Reason.BackupNotReady, "The Backup is starting."));
        }
        return pass.freshList(Kind.POD, Query.in(pass.namespace()))
                .map(pods ->
                        BackupPlanner.start(backup, recipe.policy(), recipe.method(), recipe.repo(), pods, pass.now()));
    }

    private Uni<Verdict<Recipe>> recipe() {
        String name = backup.getSpec().backupPolicyName();
        return pass.fresh(Kind.BACKUP_POLICY, name)
                .map(found -> found.map(Verdict::go)
                        .orElseGet(() -> refuse(
                                Reason.InvalidSpec,
                                "BackupPolicy %s does not exist. Create it, then create the Backup again."
                                        .formatted(name))))
                .chain(ifGo(policy -> just(BackupPlanner.method(backup, policy))
                        .chain(ifGo(method -> Uni.combine()
                                .all()
                                .unis(
                                        pass.fresh(Kind.ACTION_SET, requireNonNullElse(method.actionSetName(), "")),
                                        pass.freshList(Kind.BACKUP_REPO, Query.in("")))
                                .with((actionSet, repos) -> Verdict.unless(
                                                BackupPlanner.unsupported(backup, policy, method, actionSet), method)
                                        .then(supported -> Repositories.choose(backup, policy, repos))
                                        .map(repo -> new Recipe(policy, method, actionSet.orElseThrow(), repo)))))));
    }

    private Uni<Verdict<BackupStatus>> createJobs(Recipe recipe) {
        BackupStatus status = backup.status();
        if (!Meta.name(recipe.repo()).equals(status.backupRepoName())) {
            return just(refuse(
                    Reason.InvalidSpec,
                    "The Backup's repository was changed after it started. Create the Backup again."));
        }
        BackupJobs jobs = new BackupJobs(backup, recipe.policy(), recipe.actionSet(), recipe.repo(), datasafedImage);
        return Children.ensure(
                        pass,
                        Kind.CLAIM,
                        Repositories.claim(recipe.repo(), pass.namespace()),
                        existing -> true,
                        Reason.NameTaken)
                .chain(ifGo(claim -> each(
                                Copy.of(status.allTargets()),
                                copy -> pass.fresh(Kind.POD, copy.pod())
                                        .map(pod -> pod.filter(
                                                        found -> found.getSpec().getNodeName() != null)
                                                .map(found -> jobs.storing(copy, found))
                                                .orElseGet(() -> refuse(
                                                        Reason.TargetChanged,
                                                        "Pod %s was chosen, but is gone or not on a node. Create the Backup again."
                                                                .formatted(copy.pod())))))
                        .map(Verdict::all)))
                .chain(ifGo(rendered -> each(rendered, job -> Children.ensure(pass, Kind.JOB, job))
                        .map(Verdict::all)))
                .map(created -> created.map(all -> status.withActions(IntStream.range(0, all.size())
                        .mapToObj(index -> status.actions().get(index).withObjectRef(Meta.reference(all.get(index))))
                        .toList())));
    }

    private Uni<Verdict<BackupStatus>> outcome(int action) {
        ObjectReference recorded =
                requireNonNull(backup.status().actions().get(action).objectRef());
        Predicate<Job> same = job -> Meta.uid(job).equals(recorded.getUid());
        return pass.confirmed(Kind.JOB, ObjectKey.of(backup).sibling(recorded.getName()), same)
                .chain(found -> {
                    if (found.filter(same).isEmpty()) {
                        return just(refuse(
                                Reason.JobVanished,
                                "Job %s was deleted before it ended. Create the Backup again."
                                        .formatted(recorded.getName())));
                    }
                    Job job = found.get();
                    if (Jobs.failed(job)) {
                        return JobReports.failure(
                                        pass,
                                        job,
                                        Set.of(
                                                "DP_BACKUP_NAME",
                                                "DP_BACKUP_BASE_PATH",
                                                "DP_TARGET_POD_NAME",
                                                "DP_DB_HOST",
                                                "DP_DB_PORT",
                                                "KB_NAMESPACE"),
                                        Optional.empty())
                                .map(details -> refuse(
                                        Reason.JobFailed, "Job %s failed. %s".formatted(recorded.getName(), details)));
                    }
                    return Jobs.succeeded(job)
                            ? JobReports.lastPod(pass, job)
                                    .map(pod -> ScriptReport.of(pod)
                                            .map(report -> report.addTo(backup.status(), action, pass.now())))
                            : just(new Verdict.Wait<>(JobReports.progress(pass, job)));
                });
    }
}
