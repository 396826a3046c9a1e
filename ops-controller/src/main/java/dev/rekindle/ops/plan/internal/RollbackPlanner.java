package dev.rekindle.ops.plan.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.Limits;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.ops.RollbackPlan;
import dev.rekindle.api.ops.RollbackPlanBuilder;
import dev.rekindle.api.ops.RollbackSpec;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.ops.internal.RequestedBackups;
import dev.rekindle.api.ops.internal.SetAside;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.PrepareDataConfigBuilder;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.RestoreSpecBuilder;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Plans a Rollback to a Backup: the claims to swap, and the Restore that stages their volumes. The request names its Backup and its time. */
public record RollbackPlanner(OpsRequest request, StatefulSetClaims workload) {

    /** Finds what is wrong with the spec of a Rollback, whatever the cluster holds. */
    public static Optional<Problem> objection(OpsSpec spec) {
        if (spec.statefulSetName() == null) {
            return Optional.of(Reason.UnsupportedField.because(
                    "Cluster %s belongs to KubeBlocks, which would undo a Rollback of its volumes. Restore its Backup into a new Cluster with a request of type Restore, and move the clients there."
                            .formatted(spec.clusterName())));
        }
        RollbackSpec rollback = spec.rollback();
        if (rollback == null || (rollback.fromBackup() == null) == (rollback.undo() == null)) {
            return Optional.of(
                    Reason.InvalidSpec.because(
                            "A request of type Rollback needs exactly one of spec.rollback.fromBackup and spec.rollback.undo."));
        }
        return rollback.undo() != null && rollback.primaryOrdinal() != null
                ? Optional.of(
                        Reason.InvalidSpec.because(
                                "primaryOrdinal is set, but an undo gives each Pod the role that its old volume has. Remove the field."))
                : Optional.empty();
    }

    /** Finds what keeps the StatefulSet from being rolled back, or swapped back by an undo. */
    public Optional<Problem> objectionToWorkload() {
        String name = "StatefulSet " + workload.name();
        Optional<OwnerReference> owner = Meta.controller(workload.set());
        if (owner.isPresent()) {
            return Optional.of(Reason.UnsupportedField.because(
                    "%s is controlled by %s %s, which decides about its Pods and volumes. Use that controller's own way to restore, or restore the Backup into new claims with a Restore."
                            .formatted(name, owner.get().getKind(), owner.get().getName())));
        }
        if (workload.replicas() == 0) {
            return Optional.of(
                    Reason.WorkloadNotReady.because(
                            name
                                    + " has no replicas, so it is not known how many instances to restore. Scale it to the number that it should have, then create the request again. Its Pods need not become Ready."));
        }
        if (workload.replicas() > Limits.INSTANCES_PER_REQUEST) {
            return Optional.of(
                    Reason.LimitExceeded.because("%s has %d replicas, and the limit is %d. Scale it down first."
                            .formatted(name, workload.replicas(), Limits.INSTANCES_PER_REQUEST)));
        }
        List<String> volumes = volumesWithClaims();
        return spec().keepClaims().stream()
                .filter(kept -> !volumes.contains(kept))
                .findFirst()
                .map(kept -> Reason.InvalidSpec.because(
                        "keepClaims names %s, but %s has no such volume with a claim. It has: %s."
                                .formatted(kept, name, Text.list(volumes))));
    }

    private List<String> volumesWithClaims() {
        return Stream.concat(workload.templateNames().stream(), workload.otherClaimVolumes().stream())
                .toList();
    }

    private RollbackSpec spec() {
        return requireNonNull(request.getSpec().rollback());
    }

    public OpsSpec.FromBackup fromBackup() {
        return requireNonNull(spec().fromBackup());
    }

    public RestoreSpec.BackupRef source() {
        return RequestedBackups.reference(request, fromBackup());
    }

    /** Gives the plan to pin, without its policies. */
    public Verdict<ScaleOutPlan> plan(BackupContents contents, RollbackQuestions.Origin origin) {
        return Verdict.unless(repeated().or(() -> otherDatabase(origin)).or(() -> coverage(contents)), origin)
                .then(this::primaryPod)
                .map(primary -> RollbackPlanBuilder.builder()
                        .stage(RollbackPlan.Stage.Staging)
                        .target(target(origin))
                        .primaryPod(primary.orElse(null))
                        .swaps(swaps())
                        .keptClaims(spec().keepClaims())
                        .extraStorage(ClaimQuotas.total(stagedSpecs()))
                        .build())
                .map(rollback -> wholePlan(rollback, contents.uid(), restoreName())
                        .withWarnings(warnings(rollback, contents, origin)));
    }

    /** The plan around a Rollback's own part, with one entry for each instance. */
    ScaleOutPlan wholePlan(RollbackPlan rollback, String backupUid, String restoreName) {
        Map<Integer, Map<String, String>> claims = workload.slots(rollback.keptClaims()).stream()
                .collect(groupingBy(
                        StatefulSetClaims.Slot::ordinal,
                        TreeMap::new,
                        toMap(StatefulSetClaims.Slot::volume, StatefulSetClaims.Slot::claim)));
        List<ScaleOutPlan.NewInstance> instances = claims.entrySet().stream()
                .map(instance -> new ScaleOutPlan.NewInstance(
                        workload.podName(instance.getKey()), instance.getKey(), instance.getValue(), restoreName, null))
                .toList();
        ScaleOutPlan.Part part = new ScaleOutPlan.Part(
                workload.name(),
                workload.replicas(),
                workload.replicas(),
                workload.shape(),
                workload.shape(),
                backupUid,
                instances);
        return new ScaleOutPlan(Meta.uid(workload.set()), List.of(part), List.of()).withRollback(rollback);
    }

    /** A GitOps tool creates a request again once that has been deleted, which would rewind the database a second time. */
    private Optional<Problem> repeated() {
        return workload.claims().values().stream()
                .filter(claim -> Meta.hasLabel(claim, Labels.SET_ASIDE_BY, SetAside.labelValue(Meta.name(request)))
                        && !Meta.terminating(claim))
                .map(Meta::name)
                .sorted()
                .findFirst()
                .map(claim -> Reason.NameTaken.because(
                        "A Rollback of this name has run already, and has set claim %s aside. To roll back once more, give the request another name. Do not keep a Rollback in Git."
                                .formatted(claim)));
    }

    private Optional<Problem> otherDatabase(RollbackQuestions.Origin origin) {
        return origin.otherDatabase()
                .filter(evidence -> !Boolean.TRUE.equals(spec().allowOtherDatabase()))
                .map(evidence -> Reason.OtherDatabase.because(
                        "Backup %s %s, so it is not of the database that StatefulSet %s runs. Choose one of its own Backups. To replace the database with the other one, passwords included, set rollback.allowOtherDatabase."
                                .formatted(source().name(), evidence, workload.name())));
    }

    private Optional<Problem> coverage(BackupContents contents) {
        List<String> held = volumesWithClaims().stream()
                .filter(contents.volumes()::contains)
                .toList();
        List<String> direct =
                held.stream().filter(workload.otherClaimVolumes()::contains).toList();
        List<String> heldAndKept =
                held.stream().filter(spec().keepClaims()::contains).toList();
        List<String> uncovered = volumesWithClaims().stream()
                .filter(volume -> !held.contains(volume) && !spec().keepClaims().contains(volume))
                .toList();
        String backup = "Backup " + source().name();
        if (held.isEmpty()) {
            return Optional.of(Reason.NothingToRestore.because(
                    "%s holds the volumes: %s. StatefulSet %s has claims for: %s. No volume is in both lists. Use a physical Backup of the StatefulSet's volumes."
                            .formatted(
                                    backup,
                                    Text.list(contents.volumes()),
                                    workload.name(),
                                    Text.list(volumesWithClaims()))));
        }
        if (!direct.isEmpty()) {
            return Optional.of(Reason.UnsupportedField.because(
                    "Volume %s names its claim in the Pod template, and a Rollback swaps only the claims of volumeClaimTemplates. Restore into a new claim with a Restore, and name that claim in the Pod template."
                            .formatted(Text.list(direct))));
        }
        if (!heldAndKept.isEmpty()) {
            return Optional.of(Reason.InvalidSpec.because(
                    "keepClaims names %s, which %s holds, so the Pods would start on a mix of old and new data. Remove it from keepClaims."
                            .formatted(Text.list(heldAndKept), backup)));
        }
        return uncovered.isEmpty()
                ? Optional.empty()
                : Optional.of(Reason.ClaimNotCovered.because(
                        "%s does not hold volume %s, which would keep today's files beside the restored ones. If the database can run that way, list the volume in rollback.keepClaims. If not, use a Backup that holds it."
                                .formatted(backup, Text.list(uncovered))));
    }

    private Verdict<Optional<String>> primaryPod(RollbackQuestions.Origin origin) {
        Integer wanted = spec().primaryOrdinal();
        boolean hasRoles = origin.knowsRoles() && (origin.oneCopy() || namesSourcePod());
        List<String> pods = workload.ordinals().stream().map(workload::podName).toList();
        if (wanted == null) {
            return Verdict.go(
                    Optional.of(origin.archivedPod().filter(pods::contains).orElse(pods.get(0)))
                            .filter(pod -> hasRoles));
        }
        if (!hasRoles) {
            return Verdict.refuse(
                    Reason.UnsupportedField,
                    "primaryOrdinal is set, but the ActionSet of Backup %s knows no roles, or the Backup holds a copy for each Pod. Remove the field."
                            .formatted(source().name()));
        }
        return pods.contains(workload.podName(wanted))
                ? Verdict.go(Optional.of(workload.podName(wanted)))
                : Verdict.refuse(
                        Reason.InvalidSpec,
                        "primaryOrdinal is %d, but the StatefulSet's Pods are %s. Give the ordinal of one of them."
                                .formatted(wanted, Text.list(pods)));
    }

    private boolean namesSourcePod() {
        return !requireNonNullElse(fromBackup().sourcePodName(), "").isEmpty();
    }

    private Optional<Instant> time() {
        return RestoreTime.momentIn(fromBackup().restorePointInTime());
    }

    private String target(RollbackQuestions.Origin origin) {
        return time().map("the data of %s"::formatted)
                .orElse("the data of Backup " + source().name()
                        + origin.endedAt().map(", which ended at %s"::formatted).orElse(""));
    }

    private List<RollbackPlan.Swap> swaps() {
        Stream<RollbackPlan.Swap> ofInstances = workload.slots(spec().keepClaims()).stream()
                .map(slot -> new RollbackPlan.Swap(
                        slot.claim(), stagedPrefix(slot) + "-" + slot.ordinal(), null, setAsideName(slot.claim())));
        return withLeftOvers(ofInstances.toList(), spec().keepClaims());
    }

    /** Adds the bound claims of ordinals that have no instance. A later scale-up would start a Pod on their abandoned data. */
    public List<RollbackPlan.Swap> withLeftOvers(List<RollbackPlan.Swap> swaps, List<String> kept) {
        Map<String, RollbackPlan.Swap> byClaim = new LinkedHashMap<>();
        swaps.forEach(swap -> byClaim.put(swap.claim(), swap));
        for (String claim : workload.boundClaims(kept)) {
            RollbackPlan.Swap known = byClaim.getOrDefault(claim, new RollbackPlan.Swap(claim, null, null, null));
            byClaim.put(
                    claim, new RollbackPlan.Swap(claim, known.stagedClaim(), known.stagedUid(), setAsideName(claim)));
        }
        return List.copyOf(byClaim.values());
    }

    String setAsideName(String claim) {
        return claim + "-aside-" + Names.uid8(request);
    }

    private String stagedPrefix(StatefulSetClaims.Slot slot) {
        return slot.volume() + "-" + workload.name() + "-staged-" + Names.uid8(request);
    }

    private List<String> warnings(RollbackPlan rollback, BackupContents contents, RollbackQuestions.Origin origin) {
        List<String> warnings = new ArrayList<>();
        origin.otherDatabase()
                .ifPresent(evidence ->
                        warnings.add("Backup %s %s. The StatefulSet gets that database, with its users and passwords."
                                .formatted(source().name(), evidence)));
        if (contents.hasPostReady()) {
            warnings.add(
                    "The ActionSet of Backup %s has postReady steps, and a Rollback runs none. If it loads its data there, the database will lack it."
                            .formatted(source().name()));
        }
        if (rollback.primaryPod() == null && origin.oneCopy() && workload.replicas() > 1) {
            warnings.add(
                    "The ActionSet of Backup %s knows no roles, so every instance gets the same copy. The Pods themselves must agree on a primary."
                            .formatted(source().name()));
        }
        return warnings;
    }

    /** The spec of each staged claim. */
    public List<PersistentVolumeClaimSpec> stagedSpecs() {
        return workload.slots(spec().keepClaims()).stream()
                .map(this::stagedSpec)
                .toList();
    }

    /** A template cannot be changed, so claims that have been expanded are larger than it. The largest sets the size. */
    private PersistentVolumeClaimSpec stagedSpec(StatefulSetClaims.Slot slot) {
        List<PersistentVolumeClaim> present = workload.ordinals().stream()
                .flatMap(ordinal ->
                        workload
                                .bound(new StatefulSetClaims.Slot(slot.template(), workload.name(), ordinal).claim())
                                .stream())
                .toList();
        Quantity size = Stream.concat(Stream.of(slot.template()), present.stream())
                .map(StatefulSetClaims::requested)
                .max(Quantity::compareTo)
                .orElseThrow();
        String storageClass = Stream.concat(Stream.of(slot.template()), present.stream())
                .flatMap(claim -> Stream.ofNullable(claim.getSpec().getStorageClassName()))
                .findFirst()
                .orElse(null);
        return slot.template()
                .getSpec()
                .edit()
                .withDataSource(null)
                .withDataSourceRef(null)
                .withVolumeName(null)
                .withStorageClassName(storageClass)
                .editOrNewResources()
                .addToRequests("storage", size)
                .endResources()
                .build();
    }

    private String restoreName() {
        return Names.fit(Names.uid8(request) + "-" + workload.name() + "-rollback");
    }

    /** Builds the one Restore that fills every staged claim, so that the standbys can be made to follow its primary. */
    public Restore restore(RollbackPlan rollback) {
        int first = workload.ordinals().get(0);
        List<StatefulSetClaims.Slot> slots = workload.slots(rollback.keptClaims());
        PrepareDataConfig claims = PrepareDataConfigBuilder.builder()
                .volumeClaimsTemplate(new PrepareDataConfig.ClaimsTemplate(
                        slots.stream()
                                .filter(slot -> slot.ordinal() == first)
                                .map(this::claimSpec)
                                .toList(),
                        workload.replicas(),
                        first))
                .volumeClaimRestorePolicy(PrepareDataConfig.Order.Parallel)
                .requiredPolicyForAllPodSelection(
                        SourcePodPolicies.naming(fromBackup().sourcePodName()))
                .schedulingSpec(Json.convert(
                        workload.set().getSpec().getTemplate().getSpec(), PrepareDataConfig.Scheduling.class))
                .build();
        Optional<String> primaryClaim = slots.stream()
                .filter(slot -> workload.podName(slot.ordinal()).equals(rollback.primaryPod()))
                .map(slot -> stagedPrefix(slot) + "-" + slot.ordinal())
                .findFirst();
        Restore restore = new Restore();
        restore.setMetadata(Meta.childOf(request, restoreName(), Map.of(Labels.OPS_UID, request.uid()))
                .edit()
                .addToAnnotations(Labels.REPLACES, workload.name())
                .addToAnnotations(Labels.KEPT_CLAIMS, String.join(",", workload.claimPatterns(rollback.keptClaims())))
                .build());
        restore.setSpec(RestoreSpecBuilder.builder()
                .backup(source())
                .restoreTime(time().map(Instant::toString).orElse(null))
                .env(fromBackup().restoreEnv())
                .allowEmptyClaims(fromBackup().allowEmptyClaims())
                .prepareDataConfig(claims)
                .primaryClaim(primaryClaim.orElse(null))
                .build());
        return restore;
    }

    /** The workload's labels tell dispatch which of the Pod's scheduling rules are about the workload itself. */
    private PrepareDataConfig.ClaimSpec claimSpec(StatefulSetClaims.Slot slot) {
        Map<String, String> labels = workload.labelsOf(slot);
        labels.put(Labels.OPS_UID, request.uid());
        return new PrepareDataConfig.ClaimSpec(
                new PrepareDataConfig.ClaimMetadata(
                        stagedPrefix(slot),
                        null,
                        labels,
                        slot.template().getMetadata().getAnnotations(),
                        List.of()),
                stagedSpec(slot),
                slot.volume(),
                null);
    }
}
