package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNull;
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

/** Turns the links of a chain into steps: every prepareData first, then every postReady. */
final class StepPlanner {
    private static final String CONTINUE = "Continue";

    private StepPlanner() {}

    static Verdict<List<PlanStep>> of(List<ResolvedSource> readings, Restore restore, List<WantedClaim> claims) {
        List<Verdict<PlanStep>> steps = new ArrayList<>();
        for (int position = 0; position < readings.size(); position++) {
            ResolvedSource reading = readings.get(position);
            if (!claims.isEmpty() && reading.source().prepareData().isPresent()) {
                steps.add(Verdict.unless(
                        unmountable(claims, reading.source()),
                        common(reading)
                                .name("prepareData-" + position)
                                .kind(PlanStep.Action.PrepareData)
                                .sourcePods(reading.podOfJob())
                                .build()));
            }
        }
        ReadyConfig ready = restore.getSpec().readyConfig();
        int count = 0;
        for (ResolvedSource reading : readings) {
            for (int position = 0;
                    ready != null && position < reading.source().postReady().size();
                    position++) {
                if (count == Limits.POST_READY_STEPS) {
                    return refuse(
                            Reason.LimitExceeded,
                            "The chain has more than %d postReady steps, which is the limit. Join some in the ActionSet."
                                    .formatted(Limits.POST_READY_STEPS));
                }
                steps.add(postReady(reading, position, "postReady-" + count++, ready));
            }
        }
        return Verdict.all(steps).check(StepPlanner::tooManyCopies);
    }

    private static PlanStepBuilder common(ResolvedSource reading) {
        ActionSet actionSet = reading.source().actionSet().orElseThrow();
        BackupStatus status = reading.source().backup().status();
        return PlanStepBuilder.builder()
                .backupName(reading.source().name())
                .actionSetName(actionSet.name())
                .actionSetDigest(Source.digest(actionSet))
                .repoName(Optional.ofNullable(status.backupRepoName())
                        .filter(name -> !name.isEmpty())
                        .orElse(null))
                .path(status.path())
                .targetName(reading.target().nameOrEmpty())
                .baseBackupName(reading.link().base().map(Source::name).orElse(null))
                .ancestors(reading.link().ancestors().stream().map(Source::name).toList());
    }

    private static Verdict<PlanStep> postReady(ResolvedSource reading, int position, String name, ReadyConfig ready) {
        ActionSet.Step step = reading.source().postReady().get(position);
        PlanStepBuilder planned = common(reading).name(name).position(position);
        String what = "postReady step %d of ActionSet %s".formatted(position, planned.actionSetName());
        ActionSet.JobStep job = step.job();
        ActionSet.ExecStep exec = step.exec();
        if (job != null && exec == null) {
            return ready.jobAction() == null
                    ? refuse(
                            Reason.InvalidSpec,
                            what + " is a job, but the Restore has no readyConfig.jobAction. Add one.")
                    : SourcePods.allowed(
                                    reading.source().backup(),
                                    reading.target(),
                                    ready.jobAction().requiredPolicyForAllPodSelection())
                            .check(pods -> pods.size() > 1
                                            && !requireNonNull(ready.jobAction())
                                                    .target()
                                                    .podSelector()
                                                    .selectsAll()
                                    ? Optional.of(Reason.SourcePodUnresolved.because(
                                            "Backup %s holds the copies of %s, and one Pod would get only one. Give the podSelector strategy All, or name one copy with OneToMany."
                                                    .formatted(planned.backupName(), Text.list(pods))))
                                    : Optional.empty())
                            .map(pods -> planned.kind(PlanStep.Action.PostReadyJob)
                                    .sourcePods(pods)
                                    .continueOnError(CONTINUE.equals(job.onError()))
                                    .build());
        }
        if (exec == null || job != null) {
            return refuse(Reason.InvalidSpec, what + " must hold exactly one of job and exec. Correct the ActionSet.");
        }
        if (exec.timeout() != null && GoDuration.parse(exec.timeout()).isEmpty()) {
            return refuse(
                    Reason.InvalidSpec,
                    "%s has timeout %s, which is no duration. Write it like 90s or 1h30m."
                            .formatted(what, exec.timeout()));
        }
        return ready.execAction() == null
                ? refuse(
                        Reason.InvalidSpec,
                        what + " is an exec, but the Restore has no readyConfig.execAction. Add one.")
                : go(planned.kind(PlanStep.Action.PostReadyExec)
                        .continueOnError(CONTINUE.equals(exec.onError()))
                        .build());
    }

    private static Optional<Problem> unmountable(List<WantedClaim> claims, Source source) {
        Set<String> taken = new HashSet<>();
        // Every Job mounts the same paths, so the first stands for all.
        for (WantedClaim claim :
                claims.stream().filter(candidate -> candidate.mountedBy(0)).toList()) {
            Optional<String> path = claim.mountPath(source.method());
            if ("Block".equals(claim.spec().volumeClaimSpec().getVolumeMode())) {
                return Optional.of(Reason.UnsupportedField.because(
                        "Claim %s has volumeMode Block, but a restore script writes files. Use volumeMode Filesystem."
                                .formatted(claim.name())));
            }
            if (path.isEmpty()) {
                return Optional.of(Reason.InvalidSpec.because(
                        "Claim %s has no mountPath, and its volumeSource \"%s\" is not among the volumes that Backup %s mounts: %s. Set one of the two."
                                .formatted(
                                        claim.name(),
                                        requireNonNullElse(claim.spec().volumeSource(), ""),
                                        source.name(),
                                        Text.list(source.method().volumeMounts().stream()
                                                .map(VolumeMount::getName)
                                                .toList()))));
            }
            if (!taken.add(path.get())) {
                return Optional.of(Reason.InvalidSpec.because(
                        "Claim %s and another would both be mounted at %s in one Job. Use volumeClaimsTemplate for one copy in each."
                                .formatted(claim.name(), path.get())));
            }
        }
        return Optional.empty();
    }

    private static Optional<Problem> tooManyCopies(List<PlanStep> steps) {
        return Optional.of(steps.stream()
                        .filter(step -> step.kind() == PlanStep.Action.PostReadyJob)
                        .mapToInt(step -> step.sourcePods().size())
                        .sum())
                .filter(copies -> copies > Limits.POST_READY_JOBS)
                .map(copies -> Reason.LimitExceeded.because(
                        "The postReady steps read %d copies in all, and the limit is %d. Restore one copy at a time with OneToMany."
                                .formatted(copies, Limits.POST_READY_JOBS)));
    }

    static boolean asksToContinue(ActionSet.JobStep step) {
        return CONTINUE.equals(step.onError());
    }
}
