package dev.rekindle.dispatch.render.internal;

import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeSelector;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodAffinityTerm;
import io.fabric8.kubernetes.api.model.VolumeNodeAffinity;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A Pod that a new instance must take into account, or another new instance whose volumes have their place already.
 *
 * @param nodes the Pod's node, or every node from which the instance's volumes can be reached
 * @param repels the Pod's required anti-affinity
 */
public record Neighbour(Map<String, String> labels, List<Node> nodes, List<PodAffinityTerm> repels) {
    public static Neighbour ofPod(Pod pod, Map<String, Node> nodesByName) {
        return new Neighbour(
                pod.getMetadata().getLabels(),
                Stream.ofNullable(nodesByName.get(pod.getSpec().getNodeName())).toList(),
                WorkloadPlacement.requiredAntiAffinity(pod.getSpec().getAffinity()));
    }

    /** A new instance has no Pod yet. Its claims carry the labels by which its workload selects its Pods. */
    public static Neighbour ofVolumes(Map<String, String> claimLabels, List<PersistentVolume> volumes, List<Node> all) {
        List<NodeSelector> reach = volumes.stream()
                .flatMap(volume -> Stream.ofNullable(volume.getSpec().getNodeAffinity()))
                .map(VolumeNodeAffinity::getRequired)
                .toList();
        List<Node> nodes = all.stream()
                .filter(node -> reach.stream().allMatch(selector -> NodeSelectors.matches(selector, node)))
                .toList();
        return new Neighbour(claimLabels, nodes, List.of());
    }

    /** The one value of the topology key that the neighbour is bound to. It is empty if the neighbour can still move. */
    Optional<String> domain(String topologyKey) {
        List<Optional<String>> values = nodes.stream()
                .map(node -> Meta.label(node, topologyKey))
                .distinct()
                .limit(2)
                .toList();
        return values.size() == 1 ? values.get(0) : Optional.empty();
    }
}
