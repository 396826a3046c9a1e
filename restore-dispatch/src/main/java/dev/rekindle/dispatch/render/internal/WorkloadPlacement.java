package dev.rekindle.dispatch.render.internal;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Json;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Selectors;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.AffinityBuilder;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.NodeSelector;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodAffinityTerm;
import io.fabric8.kubernetes.api.model.PodAffinityTermBuilder;
import io.fabric8.kubernetes.api.model.PodAntiAffinity;
import io.fabric8.kubernetes.api.model.PreferredSchedulingTerm;
import io.fabric8.kubernetes.api.model.Taint;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the nodes on which a prepareData Job may run, so that the workload's Pod can later run on the Job's volumes.
 *
 * <p>The Job has the workload's scheduling rules, but that is not enough. Its Pod lacks the workload's labels, and the Job
 * of another new instance may have ended before this Job is scheduled. So the rules between Pods are worked out here, and
 * given to the Job as rules about nodes.
 *
 * @param labels the labels of the instance that the Job restores
 * @param pods the Pods of the namespace that have a node
 * @param earlier the other new instances whose volumes have their place
 */
public record WorkloadPlacement(
        PrepareDataConfig.Scheduling rules,
        Map<String, String> labels,
        List<Node> nodes,
        List<Neighbour> pods,
        List<Neighbour> earlier) {
    private static final int HIGHEST_WEIGHT = 100;

    /**
     * Takes out the required affinity of the workload to itself, which {@link #nodeAffinity} replaces. The scheduler waives
     * that rule for a workload's first Pod, but only if that Pod has the workload's labels. The workload's anti-affinity to itself is
     * repeated for {@link #labelsForJob}, so that the Jobs of separate Restores keep apart while they run.
     */
    public static PrepareDataConfig.Scheduling rulesForJob(
            PrepareDataConfig.Scheduling rules, Map<String, String> labels) {
        if (rules.affinity() == null) {
            return rules;
        }
        AffinityBuilder affinity = rules.affinity().edit();
        affinityToItself(rules, labels)
                .forEach(term -> affinity.editPodAffinity()
                        .removeFromRequiredDuringSchedulingIgnoredDuringExecution(term)
                        .endPodAffinity());
        antiAffinityToItself(rules, labels)
                .forEach(term -> affinity.editPodAntiAffinity()
                        .addToRequiredDuringSchedulingIgnoredDuringExecution(awayFromOtherJobs(term))
                        .endPodAntiAffinity());
        return new PrepareDataConfig.Scheduling(
                affinity.build(),
                rules.tolerations(),
                rules.topologySpreadConstraints(),
                rules.nodeSelector(),
                rules.nodeName(),
                rules.schedulerName());
    }

    /**
     * Takes out the rules that keep a Job away from the workload's own Pods, for volumes that will be used only once those
     * Pods are gone. {@link #nodeAffinity} still keeps the new volumes apart from one another.
     */
    public static PrepareDataConfig.Scheduling besidePresentPods(
            PrepareDataConfig.Scheduling rules, Map<String, String> labels) {
        Affinity affinity = rules.affinity();
        if (affinity != null && affinity.getPodAntiAffinity() != null) {
            affinity = affinity.edit()
                    .editPodAntiAffinity()
                    .removeMatchingFromRequiredDuringSchedulingIgnoredDuringExecution(
                            term -> selects(term.buildLabelSelector(), labels))
                    .removeMatchingFromPreferredDuringSchedulingIgnoredDuringExecution(
                            term -> selects(term.buildPodAffinityTerm().getLabelSelector(), labels))
                    .endPodAntiAffinity()
                    .build();
        }
        return new PrepareDataConfig.Scheduling(
                affinity,
                rules.tolerations(),
                rules.topologySpreadConstraints().stream()
                        .filter(constraint -> !selects(constraint.getLabelSelector(), labels))
                        .toList(),
                rules.nodeSelector(),
                rules.nodeName(),
                rules.schedulerName());
    }

    /** Adds a preference for a node. The Pod that is replaced has room there, which no other node is known to have. */
    public static NodeAffinity preferring(String node, NodeAffinity affinity) {
        NodeSelectorTerm term = new NodeSelectorTerm(List.of(), List.of(rule("metadata.name", "In", Stream.of(node))));
        return affinity.edit()
                .addToPreferredDuringSchedulingIgnoredDuringExecution(new PreferredSchedulingTerm(term, HIGHEST_WEIGHT))
                .build();
    }

    /** Confines the affinity to the nodes that can reach the volumes which the instance keeps. */
    public static NodeAffinity within(Neighbour kept, List<Node> all, NodeAffinity affinity) {
        String host = "kubernetes.io/hostname";
        NodeSelectorRequirement reach =
                rule(host, "In", kept.nodes().stream().flatMap(node -> Meta.label(node, host).stream()));
        return kept.nodes().size() == all.size() || reach.getValues().isEmpty()
                ? affinity
                : affinity.edit()
                        .withRequiredDuringSchedulingIgnoredDuringExecution(NodeSelectors.narrowed(
                                affinity.getRequiredDuringSchedulingIgnoredDuringExecution(), List.of(reach)))
                        .build();
    }

    /** Labels that take the place of the workload's in its anti-affinity to itself, and that nothing else selects. */
    public static Map<String, String> labelsForJob(PrepareDataConfig.Scheduling rules, Map<String, String> labels) {
        return antiAffinityToItself(rules, labels)
                .map(WorkloadPlacement::apartLabel)
                .distinct()
                .collect(Collectors.toMap(key -> key, key -> "true"));
    }

    private static Stream<PodAffinityTerm> antiAffinityToItself(
            PrepareDataConfig.Scheduling rules, Map<String, String> labels) {
        return requiredAntiAffinity(rules.affinity()).stream().filter(term -> selects(term.getLabelSelector(), labels));
    }

    private static String apartLabel(PodAffinityTerm term) {
        return "rekindle.dev/apart-" + Names.digest(Json.write(term.getLabelSelector()));
    }

    private static PodAffinityTerm awayFromOtherJobs(PodAffinityTerm term) {
        return new PodAffinityTermBuilder()
                .withTopologyKey(term.getTopologyKey())
                .withNewLabelSelector()
                .addToMatchLabels(apartLabel(term), "true")
                .endLabelSelector()
                .build();
    }

    /** Whether the place of one instance limits the place of the next. */
    public static boolean dependsOnOtherPods(PrepareDataConfig.Scheduling rules) {
        Affinity affinity = requireNonNullElse(rules.affinity(), new Affinity());
        return affinity.getPodAffinity() != null
                || affinity.getPodAntiAffinity() != null
                || !rules.topologySpreadConstraints().isEmpty();
    }

    /** Whether the Pod keeps Pods with these labels away from itself. */
    public static boolean repels(Pod pod, Map<String, String> labels) {
        return requiredAntiAffinity(pod.getSpec().getAffinity()).stream()
                .anyMatch(term -> selects(term.getLabelSelector(), labels));
    }

    static List<PodAffinityTerm> requiredAntiAffinity(@Nullable Affinity affinity) {
        return Optional.ofNullable(affinity)
                .map(Affinity::getPodAntiAffinity)
                .map(PodAntiAffinity::getRequiredDuringSchedulingIgnoredDuringExecution)
                .orElse(List.of());
    }

    private static List<PodAffinityTerm> affinityToItself(
            PrepareDataConfig.Scheduling rules, Map<String, String> labels) {
        return Stream.ofNullable(rules.affinity())
                .flatMap(affinity -> Stream.ofNullable(affinity.getPodAffinity()))
                .flatMap(affinity -> affinity.getRequiredDuringSchedulingIgnoredDuringExecution().stream())
                .filter(term -> selects(term.getLabelSelector(), labels))
                .toList();
    }

    /** An absent selector selects nothing. */
    private static boolean selects(@Nullable LabelSelector selector, Map<String, String> labels) {
        return selector != null && Selectors.matches(selector, labels);
    }

    /** The workload's own node affinity, narrowed by what the other Pods and the earlier instances demand. */
    public NodeAffinity nodeAffinity() {
        List<NodeSelectorRequirement> required = Stream.of(awayFromEarlier(), awayFromRepellers(), together(), spread())
                .flatMap(all -> all)
                .filter(rule -> !rule.getValues().isEmpty())
                .distinct()
                .toList();
        List<PreferredSchedulingTerm> preferred = Stream.concat(betterAwayFromEarlier(), betterSpread())
                .filter(term -> !term.getPreference()
                        .getMatchExpressions()
                        .get(0)
                        .getValues()
                        .isEmpty())
                .toList();
        return ownNodeAffinity()
                .edit()
                .withRequiredDuringSchedulingIgnoredDuringExecution(NodeSelectors.narrowed(ownNodeSelector(), required))
                .addAllToPreferredDuringSchedulingIgnoredDuringExecution(preferred)
                .build();
    }

    private NodeAffinity ownNodeAffinity() {
        return Optional.ofNullable(rules.affinity())
                .map(Affinity::getNodeAffinity)
                .orElseGet(NodeAffinity::new);
    }

    private @Nullable NodeSelector ownNodeSelector() {
        return ownNodeAffinity().getRequiredDuringSchedulingIgnoredDuringExecution();
    }

    /** The scheduler itself keeps the Job away from the Pods that exist. */
    private Stream<NodeSelectorRequirement> awayFromEarlier() {
        return requiredAntiAffinity(rules.affinity()).stream().map(this::awayFromEarlier);
    }

    private NodeSelectorRequirement awayFromEarlier(PodAffinityTerm term) {
        return rule(
                term.getTopologyKey(),
                "NotIn",
                domains(earlier.stream(), term.getLabelSelector(), term.getTopologyKey()));
    }

    private Stream<PreferredSchedulingTerm> betterAwayFromEarlier() {
        return Stream.ofNullable(rules.affinity())
                .flatMap(affinity -> Stream.ofNullable(affinity.getPodAntiAffinity()))
                .flatMap(affinity -> affinity.getPreferredDuringSchedulingIgnoredDuringExecution().stream())
                .map(term -> preference(awayFromEarlier(term.getPodAffinityTerm()), term.getWeight()));
    }

    private Stream<NodeSelectorRequirement> awayFromRepellers() {
        return pods.stream()
                .flatMap(pod -> pod.repels().stream()
                        .filter(term -> selects(term.getLabelSelector(), labels))
                        .map(term -> rule(term.getTopologyKey(), "NotIn", pod.domain(term.getTopologyKey()).stream())));
    }

    private Stream<NodeSelectorRequirement> together() {
        return affinityToItself(rules, labels).stream()
                .map(term -> rule(
                        term.getTopologyKey(),
                        "In",
                        domains(everyone(), term.getLabelSelector(), term.getTopologyKey())));
    }

    private Stream<NodeSelectorRequirement> spread() {
        return constraints("DoNotSchedule").map(constraint -> awayFromCrowds(constraint, constraint.getMaxSkew()));
    }

    private Stream<PreferredSchedulingTerm> betterSpread() {
        return constraints("ScheduleAnyway")
                .map(constraint -> preference(awayFromCrowds(constraint, 1), HIGHEST_WEIGHT));
    }

    private Stream<TopologySpreadConstraint> constraints(String whenUnsatisfiable) {
        return rules.topologySpreadConstraints().stream()
                .filter(constraint -> whenUnsatisfiable.equals(constraint.getWhenUnsatisfiable())
                        && selects(constraint.getLabelSelector(), labels));
    }

    /** Excludes each domain that already has {@code skew} more instances than the emptiest one. */
    private NodeSelectorRequirement awayFromCrowds(TopologySpreadConstraint constraint, int skew) {
        String key = constraint.getTopologyKey();
        Map<String, Long> counts = domains(everyone(), constraint.getLabelSelector(), key)
                .collect(groupingBy(domain -> domain, counting()));
        Set<String> eligible = nodes.stream()
                .filter(node -> "Ignore".equals(constraint.getNodeAffinityPolicy()) || suitsWorkload(node))
                .filter(node -> !"Honor".equals(constraint.getNodeTaintsPolicy()) || toleratedByWorkload(node))
                .flatMap(node -> Meta.label(node, key).stream())
                .collect(toSet());
        long fewest = eligible.size() < requireNonNullElse(constraint.getMinDomains(), 1)
                ? 0
                : eligible.stream()
                        .mapToLong(domain -> counts.getOrDefault(domain, 0L))
                        .min()
                        .orElse(0);
        return rule(
                key,
                "NotIn",
                counts.keySet().stream().filter(domain -> counts.getOrDefault(domain, 0L) - fewest >= skew));
    }

    private boolean suitsWorkload(Node node) {
        return node.getMetadata()
                        .getLabels()
                        .entrySet()
                        .containsAll(rules.nodeSelector().entrySet())
                && NodeSelectors.matches(ownNodeSelector(), node);
    }

    private boolean toleratedByWorkload(Node node) {
        return node.getSpec().getTaints().stream()
                .filter(taint -> !"PreferNoSchedule".equals(taint.getEffect()))
                .allMatch(taint -> rules.tolerations().stream().anyMatch(toleration -> tolerates(toleration, taint)));
    }

    private static boolean tolerates(Toleration toleration, Taint taint) {
        return List.of("", taint.getEffect()).contains(requireNonNullElse(toleration.getEffect(), ""))
                && List.of("", taint.getKey()).contains(requireNonNullElse(toleration.getKey(), ""))
                && ("Exists".equals(toleration.getOperator())
                        || requireNonNullElse(toleration.getValue(), "")
                                .equals(requireNonNullElse(taint.getValue(), "")));
    }

    private Stream<Neighbour> everyone() {
        return Stream.concat(pods.stream(), earlier.stream());
    }

    private static Stream<String> domains(Stream<Neighbour> neighbours, @Nullable LabelSelector selector, String key) {
        return neighbours
                .filter(neighbour -> selects(selector, neighbour.labels()))
                .flatMap(neighbour -> neighbour.domain(key).stream());
    }

    private static NodeSelectorRequirement rule(String key, String operator, Stream<String> values) {
        return new NodeSelectorRequirement(
                key, operator, values.distinct().sorted().toList());
    }

    private static PreferredSchedulingTerm preference(NodeSelectorRequirement rule, int weight) {
        return new PreferredSchedulingTerm(new NodeSelectorTerm(List.of(rule), List.of()), weight);
    }
}
