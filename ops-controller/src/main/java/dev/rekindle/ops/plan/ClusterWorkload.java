package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.peer.Cluster;
import dev.rekindle.api.peer.ComponentDefinition;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * A KubeBlocks Cluster, as the workload of a scale-out.
 *
 * @param definitions the ComponentDefinitions that are known, by component name
 */
public record ClusterWorkload(GenericKubernetesResource object, Map<String, ComponentDefinition> definitions)
        implements Workload {
    private static final String OPERATION_QUEUE = "kubeblocks.io/ops-request";

    @Override
    public Kind<?> kind() {
        return Kind.CLUSTER;
    }

    @Override
    public Verdict<Growth> grow(OpsSpec.HorizontalScaling scaling) {
        return findComponent(requireNonNullElse(scaling.componentName(), ""))
                .map(spec -> new ComponentInstances(object, spec, definition(spec)))
                .then(component -> ComponentScaleOut.plan(component, requireNonNull(scaling.scaleOut())));
    }

    private Verdict<Cluster.ComponentSpec> findComponent(String componentName) {
        Cluster cluster = Cluster.of(object);
        if (cluster.shardings().stream().anyMatch(sharding -> componentName.equals(sharding.name()))) {
            return refuse(
                    Reason.UnsupportedField,
                    "%s is a sharding of Cluster %s, and the destination of a scale-out from a Backup must be one component. Scale a sharding with KubeBlocks' own OpsRequest."
                            .formatted(componentName, name()));
        }
        Optional<Cluster.ComponentSpec> found = cluster.componentSpecs().stream()
                .filter(spec -> componentName.equals(spec.name()))
                .findFirst();
        if (found.isEmpty()) {
            List<String> known = cluster.componentSpecs().stream()
                    .map(Cluster.ComponentSpec::name)
                    .filter(Objects::nonNull)
                    .toList();
            return refuse(
                    Reason.WorkloadNotFound,
                    "Cluster %s has no component \"%s\". Set componentName to one of: %s."
                            .formatted(name(), componentName, Text.list(known)));
        }
        if (found.get().flatInstanceOrdinal()) {
            return refuse(
                    Reason.UnsupportedField,
                    "Component %s has flatInstanceOrdinal, so its InstanceSet alone knows what the new instances will be called. Scale it with KubeBlocks' own OpsRequest, without a Backup."
                            .formatted(componentName));
        }
        return go(found.get());
    }

    private ComponentDefinition definition(Cluster.ComponentSpec spec) {
        return definitions.getOrDefault(spec.name(), ComponentDefinition.UNKNOWN);
    }

    @Override
    public String shape(String part) {
        // If the instances cannot be named, the result only has to differ from every digest, and a message does.
        return instancesOf(part).match(InstanceLayout::digest, Problem::message, Problem::message);
    }

    @Override
    public boolean hasInstance(String part, String name) {
        // If the instances of an existing component cannot be named, any instance may exist.
        return instancesOf(part)
                .match(
                        instances -> InstanceLayout.names(instances).contains(name),
                        unknown -> true,
                        unknown -> unknown.reason() != Reason.WorkloadNotFound);
    }

    private Verdict<List<InstanceLayout.Instance>> instancesOf(String componentName) {
        return findComponent(componentName)
                .then(spec -> InstanceLayout.of(name(), spec).instances());
    }

    @Override
    public Verdict<Workload> receptive(boolean force) {
        String phase = requireNonNullElse(object.get("status", "phase"), "new");
        if (phase.equals("Stopped") || phase.equals("Stopping")) {
            return refuse(
                    Reason.WorkloadNotReady,
                    "Cluster %s is %s. Start it, then create the request again.".formatted(name(), phase));
        }
        return force || Set.of("Running", "Abnormal", "Failed").contains(phase)
                ? go(this)
                : waitFor(
                        Reason.WorkloadNotReady,
                        "Waiting for Cluster %s to be Running; it is %s. Set force to start regardless."
                                .formatted(name(), phase));
    }

    @Override
    public Optional<Problem> busy() {
        return Meta.annotation(object, OPERATION_QUEUE)
                .map(String::strip)
                .filter(queue -> !Set.of("", "[]", "null").contains(queue))
                .map(queue -> Reason.WorkloadNotReady.because(
                        "The claims are filled. Waiting for KubeBlocks' own operations on Cluster %s to end: %s"
                                .formatted(name(), Text.shorten(queue, 500))));
    }

    @Override
    public Optional<String> caveat(String part) {
        return Optional.ofNullable(definitions.get(part))
                .filter(ComponentDefinition::loadsNewReplicas)
                .map(definition ->
                        "The ComponentDefinition of %s has dataDump and dataLoad actions, so KubeBlocks will load a running replica's data over the restored data."
                                .formatted(part));
    }

    private String name() {
        return Meta.name(object);
    }
}
