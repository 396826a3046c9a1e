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
import dev.rekindle.dp.plan.internal.BackupChain;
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
 * One Backup of a chain, with the source target and the source Pods whose data will be read.
 *
 * @param podOfJob the source Pod of each prepareData Job; empty if the source target has a single copy for all its Pods
 */
record ResolvedSource(BackupChain.Link link, BackupTarget target, List<String> podOfJob) {
    static Verdict<ResolvedSource> of(
            BackupChain.Link link, String targetName, Restore restore, List<WantedClaim> claims) {
        return SourceTargets.resolve(link.source().backup(), targetName, claims)
                .then(target -> withSourcePods(link, target, restore, claims))
                .check(ResolvedSource::checkParentsHoldTheSameCopies);
    }

    private static Verdict<ResolvedSource> withSourcePods(
            BackupChain.Link link, BackupTarget target, Restore restore, List<WantedClaim> claims) {
        if (claims.isEmpty() || !link.source().fillsVolumes()) {
            return go(new ResolvedSource(link, target, List.of()));
        }
        Backup backup = link.source().backup();
        SourcePodPolicy policy = sourcePodPolicy(restore);
        return SourcePods.allowed(backup, target, policy)
                .then(allowed -> choosePodOfEachJob(allowed, policy, claims, backup, target))
                .check(pods -> checkSharedClaimsGetOneCopy(pods, claims))
                .map(pods -> new ResolvedSource(link, target, pods));
    }

    Source source() {
        return link.source();
    }

    Optional<String> podFor(WantedClaim claim) {
        return podOfJob.isEmpty() ? Optional.empty() : Optional.of(podOfJob.get(requireNonNullElse(claim.job(), 0)));
    }

    static @Nullable SourcePodPolicy sourcePodPolicy(Restore restore) {
        return Optional.ofNullable(restore.getSpec().prepareDataConfig())
                .map(PrepareDataConfig::requiredPolicyForAllPodSelection)
                .orElse(null);
    }

    private static Verdict<List<String>> choosePodOfEachJob(
            List<String> allowed,
            @Nullable SourcePodPolicy policy,
            List<WantedClaim> claims,
            Backup backup,
            BackupTarget target) {
        if (allowed.isEmpty()) {
            return go(allowed);
        }
        int lastJob = claims.stream()
                .map(WantedClaim::job)
                .filter(Objects::nonNull)
                .max(Integer::compare)
                .orElse(0);
        return Verdict.all(IntStream.rangeClosed(0, lastJob)
                .mapToObj(job -> SourcePods.choose(allowed, policy, positionOfJob(job, claims), backup, target))
                .toList());
    }

    private static Optional<Problem> checkSharedClaimsGetOneCopy(List<String> pods, List<WantedClaim> claims) {
        return claims.stream()
                .filter(claim -> claim.job() == null && Set.copyOf(pods).size() > 1)
                .findFirst()
                .map(shared -> Reason.SourcePodUnresolved.because(
                        "Claim %s is mounted by every Job, so the copies of Pods %s would all be written to it. Move it into volumeClaimsTemplate, or use OneToMany."
                                .formatted(shared.name(), Text.list(pods))));
    }

    /** Returns the instance template and ordinal that a Job restores for, if the Job's own claims agree on them. */
    private static Optional<SourcePods.Position> positionOfJob(int job, List<WantedClaim> claims) {
        List<WantedClaim> own = claims.stream()
                .filter(claim -> Objects.equals(claim.job(), job))
                .toList();
        Set<SourcePods.Position> positions = (own.isEmpty() ? claims : own)
                .stream().flatMap(claim -> claim.position().stream()).collect(toSet());
        return positions.size() == 1 ? positions.stream().findFirst() : Optional.empty();
    }

    /** The script of an Incremental Backup looks for the same relative path in every earlier Backup of the chain. */
    private Optional<Problem> checkParentsHoldTheSameCopies() {
        if (source().type() != BackupType.Incremental) {
            return Optional.empty();
        }
        return Stream.concat(link.base().stream(), link.ancestors().stream())
                .filter(parent -> parent.backup().status().allTargets().stream().noneMatch(this::hasSamePaths))
                .findFirst()
                .map(parent -> Reason.ChainBroken.because(
                        "Backup %s builds on Backup %s, which holds no copy of the same target and Pods. Choose a Backup whose chain is whole."
                                .formatted(source().name(), parent.name())));
    }

    private boolean hasSamePaths(BackupTarget other) {
        return other.nameOrEmpty().equals(target.nameOrEmpty())
                && other.holdsCopyPerPod() == target.holdsCopyPerPod()
                && other.selectedTargetPods().containsAll(podOfJob);
    }

    /** Returns the snapshot of the claim's volume, if the Backup has exactly one. */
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

    /**
     * Returns how many bytes this Backup is known to write into all the claims of the Job that fills the given claim.
     */
    Optional<BigDecimal> knownBytesFor(WantedClaim claim) {
        return switch (source().type()) {
            // A log is replayed, and only part of a Selective Backup is restored, so neither size predicts the result.
            case Continuous, Selective -> Optional.empty();
            case Full, Differential, Incremental -> sizeOfCopyFor(claim);
        };
    }

    private Optional<BigDecimal> sizeOfCopyFor(WantedClaim claim) {
        BackupStatus status = source().backup().status();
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
