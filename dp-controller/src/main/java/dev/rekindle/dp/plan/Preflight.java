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
import dev.rekindle.api.restore.RestorePlan.PlannedClaim;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Checks a draft plan against the claims, Pods and VolumeSnapshots that exist, before anything is written. */
public final class Preflight {
    /**
     * The objects that already exist where the Restore will write.
     *
     * @param claims the plan's claims that exist, by name
     * @param pods the Pods that mount the plan's claims
     * @param snapshots the plan's VolumeSnapshots that exist, by name
     */
    public record Destination(
            Map<String, PersistentVolumeClaim> claims, List<Pod> pods, Map<String, SnapshotStatus> snapshots) {}

    private Preflight() {}

    /** Returns the final plan, which records the UID of each existing claim that will be overwritten. */
    public static Verdict<RestorePlan> check(Restore restore, Draft draft, Destination destination) {
        List<WantedClaim> wanted = WantedClaim.of(restore.getSpec());
        List<Verdict<PlannedClaim>> checked = new ArrayList<>();
        for (int index = 0; index < wanted.size(); index++) {
            WantedClaim claim = wanted.get(index);
            checked.add(checkNameIsFree(restore, draft.plan().claims().get(index), destination)
                    .check(planned -> checkNotMounted(planned, destination.pods()))
                    .check(planned -> checkCapacity(claim, wanted, draft, destination))
                    .then(planned -> checkSnapshot(planned, claim, destination)));
        }
        return Verdict.all(checked).map(claims -> withClaims(draft.plan(), claims));
    }

    private static RestorePlan withClaims(RestorePlan plan, List<PlannedClaim> claims) {
        List<String> warnings = Stream.concat(plan.warnings().stream(), overwriteWarning(claims))
                .toList();
        return new RestorePlan(
                plan.sourceNamespace(),
                plan.selectedTarget(),
                plan.backups(),
                claims,
                plan.steps(),
                warnings,
                plan.notes(),
                plan.choice(),
                plan.promotion(),
                plan.storedBytes());
    }

    private static Stream<String> overwriteWarning(List<PlannedClaim> claims) {
        List<String> existing = claims.stream()
                .filter(claim -> claim.existingUid() != null)
                .map(PlannedClaim::name)
                .toList();
        return existing.isEmpty()
                ? Stream.of()
                : Stream.of(
                        "Claim %s is overwritten. Its old files can hide a script that restores nothing, so check the data."
                                .formatted(Text.list(existing)));
    }

    /** Accepts a claim that does not exist yet, or an existing claim that the Restore may overwrite. */
    private static Verdict<PlannedClaim> checkNameIsFree(Restore restore, PlannedClaim claim, Destination destination) {
        PersistentVolumeClaim existing = destination.claims().get(claim.name());
        if (existing != null && Meta.terminating(existing)) {
            return waitFor(
                    Reason.ClaimExists,
                    "Waiting for an earlier claim named %s to go; it is being deleted. %s"
                            .formatted(claim.name(), describeDeletionBlockers(existing, destination.pods())));
        }
        if (existing != null && !Boolean.TRUE.equals(restore.getSpec().overwriteExistingClaims())) {
            return refuse(
                    Reason.ClaimExists,
                    "Claim %s exists, and this Restore did not create it. %s"
                            .formatted(claim.name(), remedyForExisting(claim, destination.pods())));
        }
        if (existing != null && claim.snapshot() != null) {
            return refuse(
                    Reason.ClaimExists,
                    "Claim %s exists, but only a new claim can be made from a snapshot. Delete it, or choose another name."
                            .formatted(claim.name()));
        }
        String existingUid = existing == null ? null : Meta.uid(existing);
        return go(new PlannedClaim(claim.name(), claim.job(), claim.sourcePod(), claim.snapshot(), existingUid));
    }

    /** A claim that a Pod mounts may hold a running database, so the remedy must not suggest deleting it. */
    private static String remedyForExisting(PlannedClaim claim, List<Pod> pods) {
        return mountingPod(claim, pods)
                .map(pod -> "Pod %s is using it. Choose another name.".formatted(pod))
                .orElse(
                        "Delete it if its data is of no use, choose another name, or set overwriteExistingClaims in a Restore.");
    }

    private static Optional<String> mountingPod(PlannedClaim claim, List<Pod> pods) {
        return pods.stream()
                .filter(pod ->
                        !Pods.ended(pod) && Pods.claimNames(pod.getSpec()).contains(claim.name()))
                .map(Meta::name)
                .sorted()
                .findFirst();
    }

    private static Optional<Problem> checkNotMounted(PlannedClaim claim, List<Pod> pods) {
        return mountingPod(claim, pods)
                .map(pod -> Reason.ClaimInUse.because(
                        "Pod %s mounts claim %s, so a restore would change files that the Pod is using. Stop that Pod, then create the request again."
                                .formatted(pod, claim.name())));
    }

    /** Kubernetes keeps a deleted claim for as long as any Pod mounts it, even a Pod that has ended. */
    private static String describeDeletionBlockers(PersistentVolumeClaim claim, List<Pod> pods) {
        List<String> mounting = pods.stream()
                .filter(pod -> Pods.claimNames(pod.getSpec()).contains(Meta.name(claim)))
                .map(Meta::name)
                .sorted()
                .toList();
        return mounting.isEmpty()
                ? "No Pod mounts it. If this lasts, look at its finalizers."
                : "It stays until Pod %s is deleted.".formatted(Text.list(mounting));
    }

    /** How a script spreads its data over its claims is unknown, so the capacities of one Job's claims are added up. */
    private static Optional<Problem> checkCapacity(
            WantedClaim claim, List<WantedClaim> all, Draft draft, Destination destination) {
        List<WantedClaim> claimsOfJob = all.stream()
                .filter(other -> other.mountedBy(requireNonNullElse(claim.job(), 0)))
                .toList();
        BigDecimal capacity = claimsOfJob.stream()
                .map(other -> capacity(other, destination))
                .reduce(BigDecimal.ZERO, BigDecimal::add);
        String names = Text.list(claimsOfJob.stream().map(WantedClaim::name).toList());
        return Optional.ofNullable(draft.shares().get(claim.name()))
                .filter(needed -> capacity.signum() > 0 && needed.compareTo(capacity) > 0)
                .map(needed -> tooSmall(names, needed, capacity));
    }

    private static Problem tooSmall(String claims, BigDecimal needed, BigDecimal capacity) {
        return Reason.ClaimTooSmall.because(
                "The Backup holds %s bytes for claim %s, which has room for %s. Ask for more storage; a compressed Backup needs more than its own size."
                        .formatted(needed.toBigInteger(), claims, capacity.toBigInteger()));
    }

    /** Returns the claim's actual capacity in bytes, or else its requested capacity, or else zero. */
    private static BigDecimal capacity(WantedClaim claim, Destination destination) {
        Optional<PersistentVolumeClaim> existing =
                Optional.ofNullable(destination.claims().get(claim.name()));
        PersistentVolumeClaimSpec spec =
                existing.map(PersistentVolumeClaim::getSpec).orElse(claim.spec().volumeClaimSpec());
        return existing.map(PersistentVolumeClaim::getStatus)
                .map(status -> status.getCapacity().get("storage"))
                .or(() -> requestedStorage(spec))
                .flatMap(quantity -> Claims.bytes(quantity.toString()))
                .orElse(BigDecimal.ZERO);
    }

    private static Optional<Quantity> requestedStorage(PersistentVolumeClaimSpec spec) {
        return Optional.ofNullable(spec.getResources())
                .map(resources -> resources.getRequests().get("storage"));
    }

    private static Verdict<PlannedClaim> checkSnapshot(
            PlannedClaim claim, WantedClaim wanted, Destination destination) {
        if (claim.snapshot() == null) {
            return go(claim);
        }
        BigDecimal capacity = capacity(wanted, destination);
        return snapshot(
                        claim.snapshot(),
                        Optional.ofNullable(destination.snapshots().get(claim.snapshot())))
                .check(status -> checkSnapshotSize(status, claim.name(), capacity))
                .map(status -> claim);
    }

    private static Optional<Problem> checkSnapshotSize(SnapshotStatus snapshot, String claim, BigDecimal capacity) {
        return Optional.ofNullable(snapshot.restoreSize())
                .flatMap(size -> Claims.bytes(size.toString()))
                .filter(size -> size.compareTo(capacity) > 0)
                .map(size -> tooSmall(claim, size, capacity));
    }

    /** Decides whether a claim can be made from the VolumeSnapshot. */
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
                        "VolumeSnapshot %s has failed. Fix the cause, or choose another Backup. Its driver says: %s"
                                .formatted(name, requireNonNullElse(error.message(), "nothing more")));
    }
}
