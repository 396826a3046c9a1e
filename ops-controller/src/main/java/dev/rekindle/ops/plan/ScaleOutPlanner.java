package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.RestoreSpecBuilder;
import dev.rekindle.api.restore.SourcePodPolicy;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** From a request to its Restores. It passes the selectors on unread: only the Restore planner resolves them. */
public record ScaleOutPlanner(OpsRequest request, Workload workload) {

    /** One for each entry of {@code horizontalScaling}, in order. */
    public Verdict<List<Growth>> growths() {
        return Verdict.all(request.getSpec().horizontalScaling().stream()
                        .map(workload::grow)
                        .toList())
                .check(growths -> Growth.outOfBounds(growths.stream()
                        .mapToLong(growth -> growth.replicas().size())
                        .sum()));
    }

    public List<ObjectKey> backups() {
        return IntStream.range(0, request.getSpec().horizontalScaling().size())
                .mapToObj(this::backup)
                .toList();
    }

    private OpsSpec.FromBackup from(int part) {
        return requireNonNull(
                requireNonNull(request.getSpec().horizontalScaling().get(part).scaleOut())
                        .fromBackup());
    }

    private ObjectKey backup(int part) {
        return new ObjectKey(
                Optional.ofNullable(from(part).namespace())
                        .filter(namespace -> !namespace.isEmpty())
                        .orElse(request.getMetadata().getNamespace()),
                from(part).name());
    }

    /** The contents are those of {@link #backups}. */
    public Verdict<ScaleOutPlan> plan(List<Growth> growths, List<BackupContents> contents) {
        List<String> warnings = IntStream.range(0, growths.size())
                .boxed()
                .flatMap(part -> warnings(growths.get(part), backup(part), contents.get(part)))
                .distinct()
                .toList();
        return Verdict.all(IntStream.range(0, growths.size())
                        .mapToObj(part -> part(growths.get(part), backup(part), contents.get(part)))
                        .toList())
                .map(parts -> new ScaleOutPlan(Meta.uid(workload.object()), parts, warnings));
    }

    private Stream<String> warnings(Growth growth, ObjectKey backup, BackupContents contents) {
        List<String> warnings = new ArrayList<>();
        if (contents.hasPostReady()) {
            warnings.add(
                    "The ActionSet of Backup %s has postReady steps, and a scale-out runs none. If it loads its data there, the new replicas will lack it."
                            .formatted(backup));
        }
        contents.volumes().stream()
                .filter(volume -> growth.replicas().stream()
                        .anyMatch(replica -> replica.claims(List.of(volume)).isEmpty()))
                .forEach(volume -> warnings.add(
                        "Backup %s holds volume %s, for which %s has no claim template, so that volume is not restored."
                                .formatted(backup, volume, growth.part())));
        workload.caveat(growth.part()).ifPresent(warnings::add);
        return warnings.stream();
    }

    /** The new instances' claims that no Restore fills. One that exists would put old data beside the restored. */
    public static List<String> unrestoredClaims(ScaleOutPlan plan, List<Growth> growths) {
        Set<String> restored = Set.copyOf(plan.allClaims());
        return growths.stream()
                .flatMap(growth -> growth.replicas().stream())
                .flatMap(replica -> replica.volumes().stream().map(replica::claimName))
                .filter(claim -> !restored.contains(claim))
                .toList();
    }

    private Verdict<ScaleOutPlan.Part> part(Growth growth, ObjectKey backup, BackupContents contents) {
        return Verdict.all(growth.replicas().stream()
                        .map(replica -> {
                            Map<String, String> claims = replica.claims(contents.volumes());
                            return claims.isEmpty()
                                    ? Verdict.<ScaleOutPlan.NewInstance>refuse(
                                            Reason.NothingToRestore,
                                            "Backup %s holds the volumes: %s. Instance %s has: %s. None is in both, so it would start empty. Use a physical Backup of such a volume."
                                                    .formatted(
                                                            backup,
                                                            Text.list(contents.volumes()),
                                                            replica.name(),
                                                            Text.list(replica.volumes().stream()
                                                                    .map(volume ->
                                                                            requireNonNull(volume.volumeSource()))
                                                                    .toList())))
                                    : go(new ScaleOutPlan.NewInstance(
                                            replica.name(),
                                            replica.ordinal(),
                                            claims,
                                            replica.restoreName(request),
                                            null));
                        })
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

    /** The growths, if the workload would still create exactly the instances and claims of the plan. */
    public Verdict<List<Growth>> stillHolds(ScaleOutPlan plan) {
        if (isAt(plan, ScaleOutPlan.Part::shapeBefore)
                && growths() instanceof Verdict.Go<List<Growth>> now
                && IntStream.range(0, plan.parts().size())
                        .allMatch(part ->
                                matches(plan.parts().get(part), now.value().get(part)))) {
            return now;
        }
        return refuse(
                Reason.WorkloadChanged,
                "Someone else scaled %s, or changed what its new instances and claims would be called, so replicas were not raised. Create the request again."
                        .formatted(request.getSpec().workload()));
    }

    public boolean isAt(ScaleOutPlan plan, Function<ScaleOutPlan.Part, String> shape) {
        return plan.parts().stream()
                .allMatch(part -> workload.shape(part.name()).equals(shape.apply(part)));
    }

    private static boolean matches(ScaleOutPlan.Part part, Growth growth) {
        return part.shapeAfter().equals(growth.shapeAfter())
                && part.instances().stream()
                        .allMatch(instance -> replica(growth, instance)
                                .claims(instance.claims().keySet())
                                .equals(instance.claims()));
    }

    private static Growth.Replica replica(Growth growth, ScaleOutPlan.NewInstance instance) {
        return growth.replicas().stream()
                .filter(replica -> replica.name().equals(instance.name()))
                .findFirst()
                .orElseThrow();
    }

    /** One for each new instance. The growths are those of {@link #stillHolds}. */
    public List<Restore> restores(ScaleOutPlan plan, List<Growth> growths) {
        return IntStream.range(0, growths.size())
                .boxed()
                .flatMap(part -> plan.parts().get(part).instances().stream()
                        .map(instance -> restore(part, instance, replica(growths.get(part), instance))))
                .toList();
    }

    private Restore restore(int part, ScaleOutPlan.NewInstance instance, Growth.Replica replica) {
        OpsSpec.FromBackup from = from(part);
        SourcePodPolicy policy =
                from.sourcePodName() == null || from.sourcePodName().isEmpty()
                        ? new SourcePodPolicy(SourcePodPolicy.Mapping.OneToOne, null)
                        : new SourcePodPolicy(
                                SourcePodPolicy.Mapping.OneToMany, new SourcePodPolicy.Source(from.sourcePodName()));

        Restore restore = new Restore();
        restore.setMetadata(Meta.childOf(request, instance.restoreName(), Map.of(Labels.OPS_UID, request.uid())));
        restore.setSpec(RestoreSpecBuilder.builder()
                .backup(new RestoreSpec.BackupRef(from.name(), backup(part).namespace(), from.sourceTargetName()))
                .restoreTime(
                        RequestCheck.restoreTime(from.restorePointInTime()) instanceof Verdict.Go<Optional<String>> time
                                ? time.value().orElse(null)
                                : null)
                .env(from.restoreEnv())
                .allowEmptyClaims(from.allowEmptyClaims())
                .prepareDataConfig(replica.filling(request, instance.claims().keySet(), policy))
                .build());
        return restore;
    }
}
