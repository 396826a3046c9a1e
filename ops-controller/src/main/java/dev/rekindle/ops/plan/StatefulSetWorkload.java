package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** A plain StatefulSet, as the workload of a scale-out. */
public record StatefulSetWorkload(StatefulSet object) implements Workload {

    @Override
    public Kind<?> kind() {
        return Kind.STATEFUL_SET;
    }

    @Override
    public Verdict<Growth> grow(OpsSpec.HorizontalScaling scaling) {
        OpsSpec.ScaleOut scaleOut = requireNonNull(scaling.scaleOut());
        if (!scaleOut.instances().isEmpty()
                || scaleOut.newInstances() != null
                || !scaleOut.offlineInstancesToOnline().isEmpty()) {
            return refuse(
                    Reason.UnsupportedField,
                    "A StatefulSet has no instance templates and no offline instances. Use scaleOut.replicaChanges alone.");
        }
        if (scaling.componentName() != null && !scaling.componentName().equals(name())) {
            return refuse(
                    Reason.InvalidSpec,
                    "componentName is %s, but StatefulSet %s has no components. Leave it out."
                            .formatted(scaling.componentName(), name()));
        }
        int added = requireNonNullElse(scaleOut.replicaChanges(), 0);
        long nextOrdinal = (long) Claims.firstOrdinal(object) + replicas();
        if (nextOrdinal + added > Integer.MAX_VALUE) {
            return refuse(
                    Reason.LimitExceeded,
                    "The new ordinals would pass %d. Ask for fewer replicas.".formatted(Integer.MAX_VALUE));
        }
        return Verdict.unless(Growth.checkAddedCount(added), replicas() + added)
                .map(total -> new Growth(
                        name(),
                        replicas(),
                        total,
                        shapeWith(total),
                        IntStream.range((int) nextOrdinal, (int) nextOrdinal + added)
                                .mapToObj(this::replica)
                                .toList(),
                        Map.of("/spec/replicas", total)));
    }

    private Growth.Replica replica(int ordinal) {
        List<PrepareDataConfig.ClaimSpec> volumes = object.getSpec().getVolumeClaimTemplates().stream()
                .map(this::claimSpec)
                .toList();
        return new Growth.Replica(
                name() + "-" + ordinal,
                ordinal,
                volumes,
                Json.convert(object.getSpec().getTemplate().getSpec(), PrepareDataConfig.Scheduling.class));
    }

    private PrepareDataConfig.ClaimSpec claimSpec(PersistentVolumeClaim template) {
        Map<String, String> labels = new HashMap<>(template.getMetadata().getLabels());
        labels.putAll(object.getSpec().getSelector().getMatchLabels());
        return Growth.claimSpec(
                Meta.name(template),
                Meta.name(template) + "-" + name(),
                labels,
                template.getMetadata().getAnnotations(),
                template.getSpec());
    }

    @Override
    public String shape(String part) {
        return shapeWith(replicas());
    }

    private String shapeWith(int replicas) {
        return replicas + " from " + Claims.firstOrdinal(object);
    }

    @Override
    public boolean hasInstance(String part, String name) {
        return Names.ordinal(name)
                .map(ordinal -> ordinal - Claims.firstOrdinal(object))
                .filter(position -> position >= 0 && position < replicas())
                .isPresent();
    }

    @Override
    public Verdict<Workload> receptive(boolean force) {
        return go(this);
    }

    @Override
    public Optional<Problem> busy() {
        return Optional.empty();
    }

    @Override
    public Optional<String> caveat(String part) {
        return Optional.empty();
    }

    private String name() {
        return Meta.name(object);
    }

    private int replicas() {
        return object.getSpec().getReplicas();
    }
}
