package dev.rekindle.kube.model.internal;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Selectors;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * How many Pods a workload should have. A workload that starts its Pods in order still lacks some when the first is Ready.
 *
 * @param members selects the workload's Pods
 * @param labels the labels that each of the workload's Pods is known to get
 */
public record ExpectedPods(String workload, int replicas, LabelSelector members, Map<String, String> labels) {
    private static final Set<String> NAMING_LABELS = Set.of(
            "statefulset.kubernetes.io/pod-name",
            "apps.kubernetes.io/pod-index",
            Labels.POD_NAME,
            Labels.INSTANCE_NAME);
    private static final Set<String> SINGLE_ROLES = Set.of("primary", "leader", "master");

    public static ExpectedPods ofStatefulSet(StatefulSet set) {
        return new ExpectedPods(
                "StatefulSet " + Meta.name(set),
                Meta.terminating(set) ? 0 : requireNonNullElse(set.getSpec().getReplicas(), 1),
                set.getSpec().getSelector(),
                set.getSpec().getTemplate().getMetadata().getLabels());
    }

    public static ExpectedPods ofComponent(GenericKubernetesResource component) {
        Map<String, String> identity = Stream.of(Labels.INSTANCE, Labels.COMPONENT_NAME)
                .collect(toMap(key -> key, key -> Meta.label(component, key).orElse("")));
        JsonNode spec =
                Json.MAPPER.valueToTree(component.getAdditionalProperties()).path("spec");
        boolean running =
                !Meta.terminating(component) && !spec.path("stop").asBoolean(false) && !identity.containsValue("");
        return new ExpectedPods(
                "Component " + Meta.name(component),
                running ? spec.path("replicas").asInt(0) : 0,
                new LabelSelector(List.of(), identity),
                component.getMetadata().getLabels());
    }

    /** Whether the selector picks Pods by name, so that further replicas cannot match it. */
    public static boolean namesPods(LabelSelector selector) {
        return !Collections.disjoint(selector.getMatchLabels().keySet(), NAMING_LABELS)
                || selector.getMatchExpressions().stream()
                        .anyMatch(rule -> NAMING_LABELS.contains(rule.getKey()) && "In".equals(rule.getOperator()));
    }

    /** The reason to wait, if the workload lacks Pods that the selector could match. Pass every Pod of the namespace. */
    public Optional<Problem> shortfall(LabelSelector selector, List<Pod> pods) {
        List<Pod> present = Pods.matching(members, pods);
        List<Pod> matches = Pods.matching(selector, present);
        // A Pod gets its role some time after it has started, and until then nothing tells whether it will match.
        Map<String, String> roles = new HashMap<>(selector.getMatchLabels());
        roles.keySet().removeIf(key -> !key.endsWith("role") || labels.containsKey(key));
        long known = present.stream()
                .filter(pod -> pod.getMetadata().getLabels().keySet().containsAll(roles.keySet()))
                .count();
        boolean complete =
                known >= replicas || (!Collections.disjoint(roles.values(), SINGLE_ROLES) && !matches.isEmpty());
        boolean selectorIsForOthers = matches.isEmpty() && !Selectors.matches(selector, labelsToCome(roles));
        return complete || selectorIsForOthers
                ? Optional.empty()
                : Optional.of(missingPods(selector, known, !roles.isEmpty()));
    }

    private Problem missingPods(LabelSelector selector, long known, boolean byRole) {
        return Reason.TargetPodNotReady.because(
                "Waiting for every Pod that matches %s, and %s has only %d of its %d Pods%s so far. If this lasts, look at that workload's status."
                        .formatted(
                                Selectors.describe(selector), workload, known, replicas, byRole ? " in a role" : ""));
    }

    /** The labels that the missing Pods will get. Only a shard's Pods are sure to get roles; a proxy's, for example, may have none. */
    private Map<String, String> labelsToCome(Map<String, String> roles) {
        Map<String, String> all = new HashMap<>(labels);
        if (labels.containsKey(Labels.SHARDING_NAME)) {
            all.putAll(roles);
        }
        return all;
    }
}
