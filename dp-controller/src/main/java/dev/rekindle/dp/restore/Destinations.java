package dev.rekindle.dp.restore;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.SnapshotStatus;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.plan.Filling;
import dev.rekindle.dp.plan.Preflight;
import dev.rekindle.dp.plan.WantedClaim;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.JobReports;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.JobDiagnosis;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The claims of a plan. */
record Destinations(Pass pass, Restore restore, RestorePlan plan) {

    /** The UID of each claim, in the plan's order. */
    Uni<Verdict<List<String>>> make() {
        List<WantedClaim> wanted = WantedClaim.of(restore.getSpec());
        return each(IntStream.range(0, wanted.size()).boxed().toList(), index -> {
                    RestorePlan.PlannedClaim claim = plan.claims().get(index);
                    String existing = claim.existingUid();
                    return existing == null
                            ? Children.ensure(
                                            pass,
                                            Kind.CLAIM,
                                            wanted.get(index).toClaim(restore, claim.snapshot()),
                                            found -> Meta.hasLabel(found, Labels.RESTORE_UID, restore.uid()),
                                            Reason.ClaimExists)
                                    .map(made -> made.map(Meta::uid))
                            : just(go(existing));
                })
                .map(Verdict::all);
    }

    /** Only a claim that has no volume yet still needs its snapshot. */
    Uni<Verdict<List<SnapshotStatus>>> snapshotsUsable() {
        List<String> needed = plan.claims().stream()
                .filter(claim -> claim.snapshot() != null
                        && pass.cached(Kind.CLAIM, claim.name())
                                .filter(Claims::bound)
                                .isEmpty())
                .map(claim -> requireNonNull(claim.snapshot()))
                .distinct()
                .toList();
        return each(
                        plan.claims().stream()
                                .filter(claim -> claim.snapshot() != null)
                                .toList(),
                        this::foreignProvisioner)
                .map(all ->
                        Verdict.unless(all.stream().flatMap(Optional::stream).findFirst(), needed))
                .chain(ifGo(names -> each(
                                names,
                                name -> Planning.snapshot(pass, name).map(found -> Preflight.snapshot(name, found)))
                        .map(Verdict::all)));
    }

    /** A provisioner that knows nothing of the snapshot may give the claim an empty volume without a word. */
    private Uni<Optional<Problem>> foreignProvisioner(RestorePlan.PlannedClaim claim) {
        return Uni.combine()
                .all()
                .unis(
                        Planning.snapshot(pass, requireNonNull(claim.snapshot()))
                                .chain(snapshot -> pass.api()
                                        .get(
                                                Kind.SNAPSHOT_CONTENT,
                                                ObjectKey.clusterScoped(
                                                        snapshot.map(SnapshotStatus::boundVolumeSnapshotContentName)
                                                                .orElse("")))),
                        pass.fresh(Kind.CLAIM, claim.name())
                                .chain(found -> pass.fresh(
                                        Kind.STORAGE_CLASS,
                                        found.map(live -> live.getSpec().getStorageClassName())
                                                .orElse(""))))
                .with((content, storageClass) -> content.map(found -> found.<String>get("spec", "driver"))
                        .flatMap(driver -> storageClass
                                .filter(found -> !driver.equals(found.getProvisioner()))
                                .map(found -> Reason.SnapshotUnusable.because(
                                        "Claim %s has StorageClass %s, whose provisioner cannot read a snapshot of driver %s. Name a class of that driver."
                                                .formatted(claim.name(), Meta.name(found), driver)))));
    }

    /** Goes ahead, with a sentence for the status, once every claim has its volume or only lacks a Pod to get one. */
    Uni<Verdict<String>> provisioned() {
        return each(
                        plan.claims(),
                        planned -> pass.fresh(Kind.CLAIM, planned.name())
                                .map(found -> found.map(this::provisioned)
                                        .orElseGet(() -> new Verdict.Refuse<>(Filling.replaced(planned.name())))))
                .map(all -> Verdict.all(all)
                        .map(bound -> bound.contains(false)
                                ? "The claims get their volumes when a Pod first uses them. Keep the Backup until then."
                                : "Every claim has a volume made from its snapshot."));
    }

    private Verdict<Boolean> provisioned(PersistentVolumeClaim claim) {
        if (Claims.bound(claim)) {
            return go(true);
        }
        boolean awaitsPod = Optional.ofNullable(claim.getSpec().getStorageClassName())
                .flatMap(name -> pass.cached(Kind.STORAGE_CLASS, name))
                .filter(found -> "WaitForFirstConsumer".equals(found.getVolumeBindingMode()))
                .isPresent();
        return JobDiagnosis.claimFault(claim, JobReports.surroundings(pass))
                .<Verdict<Boolean>>map(Verdict.Wait::new)
                .orElseGet(() -> awaitsPod
                        ? go(false)
                        : waitFor(
                                Reason.ClaimUnbound,
                                "Waiting for claim %s to get a volume from its snapshot. If this lasts, check its provisioner."
                                        .formatted(Meta.name(claim))));
    }
}
