package dev.rekindle.dp.restore.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNull;
import static java.util.function.Predicate.not;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.SnapshotStatus;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.plan.Filling;
import dev.rekindle.dp.plan.Preflight;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.JobReports;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.JobDiagnosis;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;

/** Follows the claims of a plan that get their data from a VolumeSnapshot. */
record SnapshotClaims(Pass pass, RestorePlan plan) {
    /** The result is empty if the VolumeSnapshot is gone, or is being deleted. */
    static Uni<Optional<SnapshotStatus>> readSnapshot(Pass pass, String name) {
        return pass.fresh(Kind.SNAPSHOT, name)
                .map(found ->
                        found.filter(snapshot -> !Meta.terminating(snapshot)).map(SnapshotStatus::of));
    }

    /**
     * Goes ahead if each claim's provisioner can read its snapshot, and each snapshot that is still needed is ready.
     */
    Step<?> checkUsable() {
        List<RestorePlan.PlannedClaim> claims =
                plan.claims().stream().filter(claim -> claim.snapshot() != null).toList();
        // A claim that has its volume no longer needs its snapshot.
        List<String> needed = claims.stream()
                .filter(not(this::isBound))
                .map(claim -> requireNonNull(claim.snapshot()))
                .distinct()
                .toList();
        return Step.unless(Reads.firstFound(claims, this::wrongProvisioner))
                .then(() -> Step.each(needed, this::readySnapshot));
    }

    private boolean isBound(RestorePlan.PlannedClaim claim) {
        return new Caches(pass)
                .get(Kind.CLAIM, claim.name())
                .map(Trimmed::keptFields)
                .filter(Claims::bound)
                .isPresent();
    }

    private Step<SnapshotStatus> readySnapshot(String name) {
        return Step.from(readSnapshot(pass, name)).decide(found -> Preflight.snapshot(name, found));
    }

    /** A provisioner that knows nothing of the snapshot may give the claim an empty volume, and report no error. */
    private Uni<Optional<Problem>> wrongProvisioner(RestorePlan.PlannedClaim claim) {
        return Reads.both(
                readDriver(requireNonNull(claim.snapshot())),
                readStorageClass(claim.name()),
                (driver, storageClass) -> mismatch(claim.name(), driver, storageClass));
    }

    private Uni<Optional<String>> readDriver(String snapshot) {
        return readSnapshot(pass, snapshot)
                .map(found -> found.map(SnapshotStatus::boundVolumeSnapshotContentName)
                        .orElse(""))
                .chain(name -> pass.api().get(Kind.SNAPSHOT_CONTENT, ObjectKey.clusterScoped(name)))
                .map(content -> content.map(found -> found.<String>get("spec", "driver")));
    }

    private Uni<Optional<StorageClass>> readStorageClass(String claim) {
        return pass.fresh(Kind.CLAIM, claim)
                .map(found ->
                        found.map(live -> live.getSpec().getStorageClassName()).orElse(""))
                .chain(name -> pass.fresh(Kind.STORAGE_CLASS, name));
    }

    static Optional<Problem> mismatch(String claim, Optional<String> driver, Optional<StorageClass> storageClass) {
        if (driver.isEmpty()
                || storageClass.isEmpty()
                || driver.get().equals(storageClass.get().getProvisioner())) {
            return Optional.empty();
        }
        return Optional.of(Reason.SnapshotUnusable.because(
                "Claim %s has StorageClass %s, whose provisioner cannot read a snapshot of driver %s. Name a class of that driver."
                        .formatted(claim, Meta.name(storageClass.get()), driver.get())));
    }

    /** Goes ahead, with a sentence for the status, once every claim has its volume or lacks only a Pod to get one. */
    Step<String> awaitVolumes() {
        return Step.each(plan.claims(), claim -> awaitVolume(claim.name()))
                .map(bound -> bound.contains(false)
                        ? "The claims get their volumes when a Pod first uses them. Keep the Backup until then."
                        : "Every claim has a volume made from its snapshot.");
    }

    /** The value is whether the claim has its volume already. */
    private Step<Boolean> awaitVolume(String claim) {
        return Step.from(pass.fresh(Kind.CLAIM, claim))
                .decide(found ->
                        found.map(this::provisioned).orElseGet(() -> new Verdict.Refuse<>(Filling.replaced(claim))));
    }

    private Verdict<Boolean> provisioned(PersistentVolumeClaim claim) {
        if (Claims.bound(claim)) {
            return go(true);
        }
        Optional<Problem> fault = JobDiagnosis.claimFault(claim, JobReports.surroundings(pass));
        if (fault.isPresent()) {
            return new Verdict.Wait<>(fault.get());
        }
        return waitsForAPod(claim)
                ? go(false)
                : waitFor(
                        Reason.ClaimUnbound,
                        "Waiting for claim %s to get a volume from its snapshot. If this lasts, check its provisioner."
                                .formatted(Meta.name(claim)));
    }

    private boolean waitsForAPod(PersistentVolumeClaim claim) {
        return Optional.ofNullable(claim.getSpec().getStorageClassName())
                .flatMap(name -> new Caches(pass).get(Kind.STORAGE_CLASS, name))
                .filter(found ->
                        "WaitForFirstConsumer".equals(found.keptFields().getVolumeBindingMode()))
                .isPresent();
    }
}
