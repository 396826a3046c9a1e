package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.ops.internal.RequestedBackups;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.RestoreSpecBuilder;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.plan.internal.SourcePodPolicies;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Plans a scale-out from a Backup: the new instances, and one Restore for each. The request's source target and source
 * Pod are passed on to the Restores as they are, because only the Restore planner resolves them.
 */
public record ScaleOutPlanner(OpsRequest request, Workload workload) {
    /** Returns what each entry of {@code horizontalScaling} adds, in order. */
    public Verdict<List<Growth>> growths() {
        return Verdict.all(request.getSpec().horizontalScaling().stream()
                        .map(workload::grow)
                        .toList())
                .check(ScaleOutPlanner::checkTotalCount);
    }

    private static Optional<Problem> checkTotalCount(List<Growth> growths) {
        return Growth.checkAddedCount(
                growths.stream().mapToLong(growth -> growth.replicas().size()).sum());
    }

    /** Returns the Backup that each entry of {@code horizontalScaling} names, in order. */
    public List<ObjectKey> backups() {
        return IntStream.range(0, request.getSpec().horizontalScaling().size())
                .mapToObj(this::backup)
                .toList();
    }

    private OpsSpec.FromBackup fromBackup(int entry) {
        return requireNonNull(
                requireNonNull(request.getSpec().horizontalScaling().get(entry).scaleOut())
                        .fromBackup());
    }

    private ObjectKey backup(int entry) {
        return RequestedBackups.reference(request, fromBackup(entry)).key();
    }

    /**
     * Returns the plan to record in the request's status.
     *
     * @param contents what each of {@link #backups} holds, in the same order
     */
    public Verdict<ScaleOutPlan> plan(List<Growth> growths, List<BackupContents> contents) {
        List<Verdict<ScaleOutPlan.Part>> parts = new ArrayList<>();
        Set<String> warnings = new LinkedHashSet<>();
        for (int entry = 0; entry < growths.size(); entry++) {
            parts.add(planPart(growths.get(entry), backup(entry), contents.get(entry)));
            warnings.addAll(warnings(growths.get(entry), backup(entry), contents.get(entry)));
        }
        return Verdict.all(parts)
                .map(planned -> new ScaleOutPlan(Meta.uid(workload.object()), planned, List.copyOf(warnings)));
    }

    private List<String> warnings(Growth growth, ObjectKey backup, BackupContents contents) {
        List<String> warnings = new ArrayList<>();
        if (contents.hasPostReady()) {
            warnings.add(
                    "The ActionSet of Backup %s has postReady steps, and a scale-out runs none. If it loads its data there, the new replicas will lack it."
                            .formatted(backup));
        }
        contents.volumes().stream()
                .filter(volume -> !Growth.allHaveVolume(growth.replicas(), volume))
                .forEach(volume -> warnings.add(
                        "Backup %s holds volume %s, for which %s has no claim template, so that volume is not restored."
                                .formatted(backup, volume, growth.part())));
        workload.caveat(growth.part()).ifPresent(warnings::add);
        return warnings;
    }

    /**
     * Returns the new instances' claims that no Restore fills. None may exist yet, because it would put old data beside
     * the restored data.
     */
    public static List<String> unrestoredClaims(ScaleOutPlan plan, List<Growth> growths) {
        Set<String> restored = Set.copyOf(plan.allClaims());
        return growths.stream()
                .flatMap(growth -> growth.replicas().stream())
                .flatMap(Growth.Replica::claimNames)
                .filter(claim -> !restored.contains(claim))
                .toList();
    }

    private Verdict<ScaleOutPlan.Part> planPart(Growth growth, ObjectKey backup, BackupContents contents) {
        return Verdict.all(growth.replicas().stream()
                        .map(replica -> planInstance(replica, backup, contents))
                        .toList())
                .map(instances -> new ScaleOutPlan.Part(
                        growth.part(),
                        growth.fromReplicas(),
                        growth.toReplicas(),
                        workload.shape(growth.part()),
                        growth.shapeAfter(),
                        contents.uid(),
                        instances));
    }

    private Verdict<ScaleOutPlan.NewInstance> planInstance(
            Growth.Replica replica, ObjectKey backup, BackupContents contents) {
        Map<String, String> claims = replica.claimsByVolume(contents.volumes());
        if (!claims.isEmpty()) {
            return go(new ScaleOutPlan.NewInstance(
                    replica.name(), replica.ordinal(), claims, replica.restoreName(request), null));
        }
        List<String> volumes = replica.volumes().stream()
                .map(volume -> requireNonNull(volume.volumeSource()))
                .toList();
        return refuse(
                Reason.NothingToRestore,
                "Backup %s holds the volumes: %s. Instance %s has: %s. No volume is in both lists, so the instance would start empty. Use a physical Backup of one of the instance's volumes."
                        .formatted(backup, Text.list(contents.volumes()), replica.name(), Text.list(volumes)));
    }

    /** Returns the growths if the workload would still create exactly the instances and claims of the plan. */
    public Verdict<List<Growth>> stillHolds(ScaleOutPlan plan) {
        if (isAt(plan, ScaleOutPlan.Part::shapeBefore)
                && growths() instanceof Verdict.Go<List<Growth>> current
                && matchesPlan(plan, current.value())) {
            return current;
        }
        return refuse(
                Reason.WorkloadChanged,
                "Someone else scaled %s, or changed what its new instances and claims would be called, so replicas were not raised. Create the request again."
                        .formatted(request.getSpec().workload()));
    }

    /**
     * Tells whether every part of the workload has the given shape of the plan: that before the scale-out, or that
     * after.
     */
    public boolean isAt(ScaleOutPlan plan, Function<ScaleOutPlan.Part, String> shape) {
        return plan.parts().stream()
                .allMatch(part -> workload.shape(part.name()).equals(shape.apply(part)));
    }

    private static boolean matchesPlan(ScaleOutPlan plan, List<Growth> growths) {
        return IntStream.range(0, plan.parts().size())
                .allMatch(entry -> matchesPart(plan.parts().get(entry), growths.get(entry)));
    }

    private static boolean matchesPart(ScaleOutPlan.Part part, Growth growth) {
        return part.shapeAfter().equals(growth.shapeAfter())
                && part.instances().stream().allMatch(instance -> hasPlannedClaims(growth, instance));
    }

    private static boolean hasPlannedClaims(Growth growth, ScaleOutPlan.NewInstance instance) {
        return replica(growth, instance)
                .claimsByVolume(instance.claims().keySet())
                .equals(instance.claims());
    }

    private static Growth.Replica replica(Growth growth, ScaleOutPlan.NewInstance instance) {
        return growth.replicas().stream()
                .filter(replica -> replica.name().equals(instance.name()))
                .findFirst()
                .orElseThrow();
    }

    /**
     * Builds one Restore for each new instance.
     *
     * @param growths what {@link #stillHolds} returned
     */
    public List<Restore> restores(ScaleOutPlan plan, List<Growth> growths) {
        List<Restore> restores = new ArrayList<>();
        for (int entry = 0; entry < growths.size(); entry++) {
            for (ScaleOutPlan.NewInstance instance : plan.parts().get(entry).instances()) {
                restores.add(restore(entry, instance, replica(growths.get(entry), instance)));
            }
        }
        return List.copyOf(restores);
    }

    private Restore restore(int entry, ScaleOutPlan.NewInstance instance, Growth.Replica replica) {
        OpsSpec.FromBackup from = fromBackup(entry);
        Restore restore = new Restore();
        restore.setMetadata(Meta.childOf(request, instance.restoreName(), Map.of(Labels.OPS_UID, request.uid())));
        restore.setSpec(RestoreSpecBuilder.builder()
                .backup(new RestoreSpec.BackupRef(
                        backup(entry).name(), backup(entry).namespace(), from.sourceTargetName()))
                .restoreTime(restoreTime(from))
                .env(from.restoreEnv())
                .allowEmptyClaims(from.allowEmptyClaims())
                .prepareDataConfig(replica.prepareDataConfig(
                        request, instance.claims().keySet(), SourcePodPolicies.naming(from.sourcePodName())))
                .build());
        return restore;
    }

    private static @Nullable String restoreTime(OpsSpec.FromBackup from) {
        return RestoreTime.momentIn(from.restorePointInTime())
                .map(Instant::toString)
                .orElse(null);
    }
}
