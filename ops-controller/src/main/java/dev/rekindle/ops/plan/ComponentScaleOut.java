package dev.rekindle.ops.plan;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.peer.Cluster;
import dev.rekindle.api.peer.ComponentDefinition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Works out what a {@code scaleOut} adds to one component of a Cluster, and which fields of the Cluster must change.
 */
record ComponentScaleOut(ComponentInstances component, InstanceLayoutChange change) {
    static Verdict<Growth> plan(ComponentInstances component, OpsSpec.ScaleOut scaleOut) {
        ComponentScaleOut planner =
                new ComponentScaleOut(component, new InstanceLayoutChange(component.layout(), scaleOut));
        return component.layout().instances().then(planner::growFrom);
    }

    private Verdict<Growth> growFrom(List<InstanceLayout.Instance> before) {
        return change.after().check(this::checkReplicasLimit).then(layout -> growTo(layout, before));
    }

    private Verdict<Growth> growTo(InstanceLayout layout, List<InstanceLayout.Instance> before) {
        return layout.instances()
                .check(after -> checkNoInstanceIsRemoved(before, after))
                .map(after -> growth(layout, before, after));
    }

    private Optional<Problem> checkReplicasLimit(InstanceLayout after) {
        ComponentDefinition.ReplicasLimit limit = component.definition().replicasLimit();
        if (limit == null || (after.replicas() >= limit.minReplicas() && after.replicas() <= limit.maxReplicas())) {
            return Optional.empty();
        }
        return Optional.of(Reason.LimitExceeded.because(
                "Component %s would have %d replicas, and its ComponentDefinition allows %d to %d. Ask for another number."
                        .formatted(
                                component.spec().name(), after.replicas(), limit.minReplicas(), limit.maxReplicas())));
    }

    private static Optional<Problem> checkNoInstanceIsRemoved(
            List<InstanceLayout.Instance> before, List<InstanceLayout.Instance> after) {
        Set<String> staying = InstanceLayout.names(after);
        return before.stream()
                .map(InstanceLayout.Instance::name)
                .filter(name -> !staying.contains(name))
                .findFirst()
                .map(name -> Reason.InvalidSpec.because(
                        "The change would remove instance %s, and a scale-out removes none. Add as many replicas as the request brings instances online."
                                .formatted(name)));
    }

    private Growth growth(
            InstanceLayout layout, List<InstanceLayout.Instance> before, List<InstanceLayout.Instance> after) {
        Set<String> existing = InstanceLayout.names(before);
        List<Growth.Replica> added = after.stream()
                .filter(instance -> !existing.contains(instance.name()))
                .map(component::replica)
                .toList();
        Cluster.ComponentSpec spec = component.spec();
        return new Growth(
                requireNonNull(spec.name()),
                spec.replicas(),
                layout.replicas(),
                InstanceLayout.digest(after),
                added,
                edits(layout));
    }

    /** Returns the new value of each field of the Cluster that changes, by JSON pointer. */
    private Map<String, Object> edits(InstanceLayout after) {
        Cluster.ComponentSpec spec = component.spec();
        String pointer = "/spec/componentSpecs/"
                + Cluster.of(component.cluster()).componentSpecs().indexOf(spec);
        Map<String, Object> edits = new LinkedHashMap<>(Map.of(pointer + "/replicas", after.replicas()));
        if (!after.templates().equals(spec.instances())) {
            edits.put(pointer + "/instances", editedTemplates(pointer + "/instances", after));
        }
        if (!after.offline().equals(spec.offlineInstances())) {
            edits.put(pointer + "/offlineInstances", after.offline());
        }
        return edits;
    }

    /** Edits the instance templates as JSON, so that fields that Rekindle does not model survive. */
    private ArrayNode editedTemplates(String pointer, InstanceLayout after) {
        ArrayNode templates = Json.MAPPER.createArrayNode();
        Json.MAPPER
                .valueToTree(component.cluster().getAdditionalProperties())
                .at(pointer)
                .forEach(templates::add);
        for (int index = 0; index < templates.size(); index++) {
            ((ObjectNode) templates.get(index))
                    .put("replicas", after.templates().get(index).replicasOrDefault());
        }
        return templates.addAll(change.newTemplatesVerbatim());
    }
}
