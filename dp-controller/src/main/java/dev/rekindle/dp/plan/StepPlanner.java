package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Limits;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.PlanStepBuilder;
import dev.rekindle.api.restore.ReadyConfig;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.VolumeMount;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Turns the Backups of a chain into the steps of a plan: every prepareData step first, then every postReady step. */
final class StepPlanner {
    private static final String CONTINUE = "Continue";

    private StepPlanner() {}

    static Verdict<List<PlanStep>> plan(List<ResolvedSource> sources, Restore restore, List<WantedClaim> claims) {
        List<Verdict<PlanStep>> steps = new ArrayList<>();
        for (int position = 0; position < sources.size(); position++) {
            ResolvedSource resolved = sources.get(position);
            if (!claims.isEmpty() && resolved.source().prepareData().isPresent()) {
                steps.add(prepareData(resolved, "prepareData-" + position, claims));
            }
        }
        ReadyConfig ready = restore.getSpec().readyConfig();
        int count = 0;
        for (ResolvedSource resolved : sources) {
            for (int position = 0;
                    ready != null && position < resolved.source().postReady().size();
                    position++) {
                if (count == Limits.POST_READY_STEPS) {
                    return refuse(
                            Reason.LimitExceeded,
                            "The chain has more than %d postReady steps, which is the limit. Merge some of the ActionSet's steps."
                                    .formatted(Limits.POST_READY_STEPS));
                }
                steps.add(postReady(resolved, position, "postReady-" + count++, ready));
            }
        }
        return Verdict.all(steps).check(StepPlanner::checkCopyLimit);
    }

    private static PlanStepBuilder stepReading(ResolvedSource resolved) {
        ActionSet actionSet = resolved.source().actionSet().orElseThrow();
        BackupStatus status = resolved.source().backup().status();
        return PlanStepBuilder.builder()
                .backupName(resolved.source().name())
                .actionSetName(actionSet.name())
                .actionSetDigest(Source.digest(actionSet))
                .repoName(Optional.ofNullable(status.backupRepoName())
                        .filter(name -> !name.isEmpty())
                        .orElse(null))
                .path(status.path())
                .targetName(resolved.target().nameOrEmpty())
                .baseBackupName(resolved.link().base().map(Source::name).orElse(null))
                .ancestors(
                        resolved.link().ancestors().stream().map(Source::name).toList());
    }

    private static Verdict<PlanStep> prepareData(ResolvedSource resolved, String name, List<WantedClaim> claims) {
        PlanStep step = stepReading(resolved)
                .name(name)
                .kind(PlanStep.Action.PrepareData)
                .sourcePods(resolved.podOfJob())
                .build();
        return Verdict.unless(checkMounts(claims, resolved.source()), step);
    }

    private static Verdict<PlanStep> postReady(ResolvedSource resolved, int position, String name, ReadyConfig ready) {
        ActionSet.Step step = resolved.source().postReady().get(position);
        PlanStepBuilder planned = stepReading(resolved).name(name).position(position);
        ActionSet.JobStep job = step.job();
        ActionSet.ExecStep exec = step.exec();
        if (job != null && exec == null) {
            return postReadyJob(planned, job, resolved, ready);
        }
        if (exec != null && job == null) {
            return postReadyExec(planned, exec, ready);
        }
        return invalidStep(planned, "must hold exactly one of job and exec. Correct the ActionSet.");
    }

    private static Verdict<PlanStep> postReadyJob(
            PlanStepBuilder planned, ActionSet.JobStep job, ResolvedSource resolved, ReadyConfig ready) {
        ReadyConfig.JobAction action = ready.jobAction();
        if (action == null) {
            return invalidStep(planned, "is a job, but the Restore has no readyConfig.jobAction. Add one.");
        }
        planned.kind(PlanStep.Action.PostReadyJob).continueOnError(continuesOnError(job));
        return SourcePods.allowed(
                        resolved.source().backup(), resolved.target(), action.requiredPolicyForAllPodSelection())
                .check(sourcePods -> checkEveryCopyGetsAPod(sourcePods, action, resolved.source()))
                .map(sourcePods -> planned.sourcePods(sourcePods).build());
    }

    private static Optional<Problem> checkEveryCopyGetsAPod(
            List<String> sourcePods, ReadyConfig.JobAction action, Source source) {
        if (sourcePods.size() <= 1 || action.target().podSelector().selectsAll()) {
            return Optional.empty();
        }
        return Optional.of(Reason.SourcePodUnresolved.because(
                "Backup %s holds the copies of %s, but the podSelector chooses a single Pod, which would get only one copy. Give the podSelector strategy All, or name one copy with OneToMany."
                        .formatted(source.name(), Text.list(sourcePods))));
    }

    private static Verdict<PlanStep> postReadyExec(
            PlanStepBuilder planned, ActionSet.ExecStep exec, ReadyConfig ready) {
        if (exec.timeout() != null && GoDuration.parse(exec.timeout()).isEmpty()) {
            return invalidStep(
                    planned,
                    "has timeout %s, which is not a duration. Write it like 90s or 1h30m.".formatted(exec.timeout()));
        }
        if (ready.execAction() == null) {
            return invalidStep(planned, "is an exec, but the Restore has no readyConfig.execAction. Add one.");
        }
        return go(planned.kind(PlanStep.Action.PostReadyExec)
                .continueOnError(CONTINUE.equals(exec.onError()))
                .build());
    }

    private static Verdict<PlanStep> invalidStep(PlanStepBuilder step, String fault) {
        return refuse(
                Reason.InvalidSpec,
                "postReady step %d of ActionSet %s %s".formatted(step.position(), step.actionSetName(), fault));
    }

    private static Optional<Problem> checkMounts(List<WantedClaim> claims, Source source) {
        Set<String> usedPaths = new HashSet<>();
        // Every Job mounts its claims at the same paths, so checking the first Job is enough.
        for (WantedClaim claim :
                claims.stream().filter(candidate -> candidate.mountedBy(0)).toList()) {
            Optional<String> path = claim.mountPath(source.method());
            if ("Block".equals(claim.spec().volumeClaimSpec().getVolumeMode())) {
                return Optional.of(Reason.UnsupportedField.because(
                        "Claim %s has volumeMode Block, but a restore script writes files. Use volumeMode Filesystem."
                                .formatted(claim.name())));
            }
            if (path.isEmpty()) {
                return Optional.of(noMountPath(claim, source));
            }
            if (!usedPaths.add(path.get())) {
                return Optional.of(Reason.InvalidSpec.because(
                        "Claim %s and another would both be mounted at %s in one Job. To put a copy into each claim, use volumeClaimsTemplate."
                                .formatted(claim.name(), path.get())));
            }
        }
        return Optional.empty();
    }

    private static Problem noMountPath(WantedClaim claim, Source source) {
        String volume = requireNonNullElse(claim.spec().volumeSource(), "");
        List<String> mounted = source.method().volumeMounts().stream()
                .map(VolumeMount::getName)
                .toList();
        return Reason.InvalidSpec.because(
                "Claim %s has no mountPath, and its volumeSource \"%s\" is not among the volumes that Backup %s mounts: %s. Set mountPath, or correct volumeSource."
                        .formatted(claim.name(), volume, source.name(), Text.list(mounted)));
    }

    private static Optional<Problem> checkCopyLimit(List<PlanStep> steps) {
        int copies = steps.stream()
                .filter(step -> step.kind() == PlanStep.Action.PostReadyJob)
                .mapToInt(step -> step.sourcePods().size())
                .sum();
        if (copies <= Limits.POST_READY_JOBS) {
            return Optional.empty();
        }
        return Optional.of(Reason.LimitExceeded.because(
                "The postReady steps read %d copies in all, and the limit is %d. Restore one copy at a time with OneToMany."
                        .formatted(copies, Limits.POST_READY_JOBS)));
    }

    static boolean continuesOnError(ActionSet.JobStep step) {
        return CONTINUE.equals(step.onError());
    }
}
