package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.SourcePodPolicy;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Text;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One link of the chain, with its target and source Pods resolved.
 *
 * @param podOfJob the source Pod of each prepareData Job; empty where the target has one copy for all
 */
record ResolvedSource(BackupChain.Link link, BackupTarget target, List<String> podOfJob) {

    static Verdict<ResolvedSource> of(
            BackupChain.Link link, String selector, Restore restore, List<WantedClaim> claims) {
        Source source = link.source();
        boolean fills = !claims.isEmpty()
                && (source.prepareData().isPresent() || source.method().takesSnapshots());
        return SourceTargets.resolve(source.backup(), selector, claims)
                .then(target -> (fills ? podsOfJobs(source.backup(), target, restore, claims) : go(List.<String>of()))
                        .map(pods -> new ResolvedSource(link, target, pods)))
                .check(ResolvedSource::missingFromParents);
    }

    Source source() {
        return link.source();
    }

    Optional<String> podFor(WantedClaim claim) {
        return podOfJob.isEmpty() ? Optional.empty() : Optional.of(podOfJob.get(requireNonNullElse(claim.job(), 0)));
    }

    static @Nullable SourcePodPolicy policy(Restore restore) {
        return Optional.ofNullable(restore.getSpec().prepareDataConfig())
                .map(PrepareDataConfig::requiredPolicyForAllPodSelection)
                .orElse(null);
    }

    private static Verdict<List<String>> podsOfJobs(
            Backup backup, BackupTarget target, Restore restore, List<WantedClaim> claims) {
        int jobs = 1
                + claims.stream()
                        .map(WantedClaim::job)
                        .filter(Objects::nonNull)
                        .max(Integer::compare)
                        .orElse(0);
        return SourcePods.allowed(backup, target, policy(restore))
                .then(allowed -> allowed.isEmpty()
                        ? go(allowed)
                        : Verdict.all(IntStream.range(0, jobs)
                                .mapToObj(job -> SourcePods.choose(
                                        allowed, policy(restore), seatOf(job, claims), backup, target))
                                .toList()))
                .check(pods -> claims.stream()
                        .filter(claim -> claim.job() == null && Set.copyOf(pods).size() > 1)
                        .findFirst()
                        .map(shared -> Reason.SourcePodUnresolved.because(
                                "Claim %s is mounted by every Job, so the copies of Pods %s would all be written to it. Move it into volumeClaimsTemplate, or use OneToMany."
                                        .formatted(shared.name(), Text.list(pods)))));
    }

    /** The seat that a Job's own claims agree on. */
    private static Optional<SourcePods.Seat> seatOf(int job, List<WantedClaim> claims) {
        List<WantedClaim> own = claims.stream()
                .filter(claim -> Objects.equals(claim.job(), job))
                .toList();
        Set<SourcePods.Seat> seats = (own.isEmpty() ? claims : own)
                .stream().flatMap(claim -> claim.seat().stream()).collect(toSet());
        return seats.size() == 1 ? seats.stream().findFirst() : Optional.empty();
    }

    /** An Incremental script looks for the same relative path in each Backup before it. */
    private Optional<Problem> missingFromParents() {
        if (source().type() != BackupType.Incremental) {
            return Optional.empty();
        }
        return Stream.concat(link.base().stream(), link.ancestors().stream())
                .filter(parent -> parent.backup().status().allTargets().stream().noneMatch(this::storedAlike))
                .findFirst()
                .map(parent -> Reason.ChainBroken.because(
                        "Backup %s builds on Backup %s, which holds no copy of the same target and Pods. Choose a Backup whose chain is whole."
                                .formatted(source().name(), parent.name())));
    }

    private boolean storedAlike(BackupTarget other) {
        return other.nameOrEmpty().equals(target.nameOrEmpty())
                && other.holdsCopyPerPod() == target.holdsCopyPerPod()
                && other.selectedTargetPods().containsAll(podOfJob);
    }

    /** The snapshot of one claim's volume, if the Backup has exactly one. */
    Optional<BackupAction.Snapshot> snapshotFor(WantedClaim claim) {
        List<BackupAction.Snapshot> matches = actionsFor(claim)
                .flatMap(action -> action.volumeSnapshots().stream())
                .filter(snapshot -> snapshot.name() != null
                        && snapshot.volumeName() != null
                        && snapshot.volumeName().equals(claim.spec().volumeSource()))
                .filter(snapshot -> snapshot.targetName() == null
                        || snapshot.targetName().isEmpty()
                        || snapshot.targetName().equals(target.nameOrEmpty()))
                .toList();
        return matches.size() == 1 ? Optional.of(matches.get(0)) : Optional.empty();
    }

    /** How much this Backup is known to put into the claims of one Job together. */
    Optional<BigDecimal> shareOf(WantedClaim claim) {
        BackupStatus status = source().backup().status();
        // A log is replayed and a Selective Backup is picked from, so their sizes say nothing about the result.
        if (source().type() == BackupType.Continuous || source().type() == BackupType.Selective) {
            return Optional.empty();
        }
        boolean oneCopy = status.allTargets().size() == 1
                && (!target.holdsCopyPerPod() || target.selectedTargetPods().size() == 1);
        return oneCopy
                ? Claims.bytes(status.totalSize())
                : actionsFor(claim)
                        .flatMap(action -> Claims.bytes(action.totalSize()).stream())
                        .max(BigDecimal::compareTo);
    }

    private Stream<BackupAction> actionsFor(WantedClaim claim) {
        BackupStatus status = source().backup().status();
        List<String> pods = podFor(claim).map(List::of).orElse(target.selectedTargetPods());
        boolean oneCopy = status.allTargets().size() == 1 && !target.holdsCopyPerPod();
        return status.actions().stream()
                .filter(action -> oneCopy || (action.targetPodName() != null && pods.contains(action.targetPodName())));
    }
}
