package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.SnapshotStatus;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Holds a draft against the destination, before anything is written. */
public final class Preflight {

    /** What exists already, by name: of the plan's claims, the Pods that mount them, and the plan's snapshots. */
    public record Destination(
            Map<String, PersistentVolumeClaim> claims, List<Pod> pods, Map<String, SnapshotStatus> snapshots) {}

    private Preflight() {}

    public static Verdict<RestorePlan> check(Restore restore, Draft draft, Destination destination) {
        RestorePlan plan = draft.plan();
        List<WantedClaim> wanted = WantedClaim.of(restore.getSpec());
        return Verdict.all(IntStream.range(0, wanted.size())
                        .mapToObj(index -> {
                            RestorePlan.PlannedClaim claim = plan.claims().get(index);
                            return vacant(restore, claim, destination)
                                    .check(vacant -> tooSmall(wanted.get(index), wanted, draft, destination))
                                    .then(vacant -> snapshotFits(vacant, wanted.get(index), destination));
                        })
                        .toList())
                .map(claims -> new RestorePlan(
                        plan.sourceNamespace(),
                        plan.selectedTarget(),
                        plan.backups(),
                        claims,
                        plan.steps(),
                        Stream.concat(plan.warnings().stream(), overwriting(claims))
                                .toList()));
    }

    private static Stream<String> overwriting(List<RestorePlan.PlannedClaim> claims) {
        List<String> existing = claims.stream()
                .filter(claim -> claim.existingUid() != null)
                .map(RestorePlan.PlannedClaim::name)
                .toList();
        return existing.isEmpty()
                ? Stream.of()
                : Stream.of(
                        "Claim %s is overwritten. Its old files can hide a script that restores nothing, so check the data."
                                .formatted(Text.list(existing)));
    }

    private static Verdict<RestorePlan.PlannedClaim> vacant(
            Restore restore, RestorePlan.PlannedClaim claim, Destination destination) {
        PersistentVolumeClaim existing = destination.claims().get(claim.name());
        if (existing != null && Meta.terminating(existing)) {
            return waitFor(
                    Reason.ClaimExists,
                    "Waiting for an earlier claim named %s to go; it is being deleted. %s"
                            .formatted(claim.name(), holders(existing, destination.pods())));
        }
        if (existing != null && !Boolean.TRUE.equals(restore.getSpec().overwriteExistingClaims())) {
            return refuse(
                    Reason.ClaimExists,
                    "Claim %s exists, and this Restore did not create it. Delete it if its data is of no use, choose another name, or set overwriteExistingClaims in a Restore."
                            .formatted(claim.name()));
        }
        if (existing != null && claim.snapshot() != null) {
            return refuse(
                    Reason.ClaimExists,
                    "Claim %s exists, but only a new claim can be made from a snapshot. Delete it, or choose another name."
                            .formatted(claim.name()));
        }
        return Verdict.unless(
                destination.pods().stream()
                        .filter(pod -> !Pods.ended(pod)
                                && Pods.claimNames(pod.getSpec()).contains(claim.name()))
                        .map(Meta::name)
                        .sorted()
                        .findFirst()
                        .map(pod -> Reason.ClaimInUse.because(
                                "Pod %s mounts claim %s, so a restore would write under its feet. Stop that Pod, then create the request again."
                                        .formatted(pod, claim.name()))),
                new RestorePlan.PlannedClaim(
                        claim.name(),
                        claim.job(),
                        claim.sourcePod(),
                        claim.snapshot(),
                        existing == null ? null : Meta.uid(existing)));
    }

    /** Even a Pod that has ended keeps a deleted claim from going. */
    private static String holders(PersistentVolumeClaim claim, List<Pod> pods) {
        List<String> mounting = pods.stream()
                .filter(pod -> Pods.claimNames(pod.getSpec()).contains(Meta.name(claim)))
                .map(Meta::name)
                .sorted()
                .toList();
        return mounting.isEmpty()
                ? "No Pod mounts it. If this lasts, look at its finalizers."
                : "It stays until Pod %s is deleted.".formatted(Text.list(mounting));
    }

    /** Nothing says how a script spreads its data, so the claims of one Job count together. */
    private static Optional<Problem> tooSmall(
            WantedClaim claim, List<WantedClaim> all, Draft draft, Destination destination) {
        List<WantedClaim> together = all.stream()
                .filter(other -> other.mountedBy(requireNonNullElse(claim.job(), 0)))
                .toList();
        BigDecimal room =
                together.stream().map(other -> capacity(other, destination)).reduce(BigDecimal.ZERO, BigDecimal::add);
        return Optional.ofNullable(draft.shares().get(claim.name()))
                .filter(share -> room.signum() > 0 && share.compareTo(room) > 0)
                .map(share -> tooSmall(
                        Text.list(together.stream().map(WantedClaim::name).toList()), share, room));
    }

    private static Problem tooSmall(String claims, BigDecimal share, BigDecimal room) {
        return Reason.ClaimTooSmall.because(
                "The Backup holds %s bytes for claim %s, which has room for %s. Ask for more storage; a compressed Backup needs more than its own size."
                        .formatted(share.toBigInteger(), claims, room.toBigInteger()));
    }

    private static BigDecimal capacity(WantedClaim claim, Destination destination) {
        Optional<PersistentVolumeClaim> existing =
                Optional.ofNullable(destination.claims().get(claim.name()));
        return existing.map(PersistentVolumeClaim::getStatus)
                .map(status -> status.getCapacity().get("storage"))
                .or(() -> Optional.ofNullable(existing.map(PersistentVolumeClaim::getSpec)
                                .orElse(claim.spec().volumeClaimSpec())
                                .getResources())
                        .map(resources -> resources.getRequests().get("storage")))
                .flatMap(quantity -> Claims.bytes(quantity.toString()))
                .orElse(BigDecimal.ZERO);
    }

    private static Verdict<RestorePlan.PlannedClaim> snapshotFits(
            RestorePlan.PlannedClaim claim, WantedClaim wanted, Destination destination) {
        if (claim.snapshot() == null) {
            return go(claim);
        }
        BigDecimal room = capacity(wanted, destination);
        return snapshot(
                        claim.snapshot(),
                        Optional.ofNullable(destination.snapshots().get(claim.snapshot())))
                .check(status -> Optional.ofNullable(status.restoreSize())
                        .flatMap(size -> Claims.bytes(size.toString()))
                        .filter(size -> size.compareTo(room) > 0)
                        .map(size -> tooSmall(claim.name(), size, room)))
                .map(status -> claim);
    }

    /** Whether a claim can be made from the snapshot. */
    public static Verdict<SnapshotStatus> snapshot(String name, Optional<SnapshotStatus> found) {
        if (found.isEmpty()) {
            return refuse(
                    Reason.SnapshotUnusable,
                    "VolumeSnapshot %s does not exist, or is being deleted. Choose another Backup.".formatted(name));
        }
        SnapshotStatus.Failure error = found.get().error();
        if (found.get().readyToUse()) {
            return go(found.get());
        }
        return error == null
                ? waitFor(Reason.SnapshotNotReady, "Waiting for VolumeSnapshot %s to be ready to use.".formatted(name))
                : refuse(
                        Reason.SnapshotUnusable,
                        "VolumeSnapshot %s has failed. Mend the cause, or choose another Backup. Its driver says: %s"
                                .formatted(name, requireNonNullElse(error.message(), "nothing more")));
    }
}
