package dev.rekindle.dispatch.render.internal;

import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeSelector;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Evaluates and combines the node selectors of Pods and volumes. */
final class NodeSelectors {
    private NodeSelectors() {}

    /** Whether the node meets any one of the terms. Every node meets an absent selector. */
    static boolean matches(@Nullable NodeSelector selector, Node node) {
        return selector == null || selector.getNodeSelectorTerms().stream().anyMatch(term -> matches(term, node));
    }

    private static boolean matches(NodeSelectorTerm term, Node node) {
        return term.getMatchFields().stream().allMatch(rule -> holds(rule, Meta.name(node)))
                && term.getMatchExpressions().stream()
                        .allMatch(rule ->
                                holds(rule, node.getMetadata().getLabels().get(rule.getKey())));
    }

    private static boolean holds(NodeSelectorRequirement rule, @Nullable String value) {
        return switch (rule.getOperator()) {
            case "In" -> value != null && rule.getValues().contains(value);
            case "NotIn" -> value == null || !rule.getValues().contains(value);
            case "Exists" -> value != null;
            case "DoesNotExist" -> value == null;
            case "Gt" -> compare(value, rule) > 0;
            case "Lt" -> compare(value, rule) < 0;
            default -> false;
        };
    }

    /** Gives zero, which meets neither Gt nor Lt, unless both sides are numbers. */
    private static int compare(@Nullable String value, NodeSelectorRequirement rule) {
        String bound = String.join(",", rule.getValues());
        return value != null && value.matches("-?\\d{1,18}") && bound.matches("-?\\d{1,18}")
                ? Long.compare(Long.parseLong(value), Long.parseLong(bound))
                : 0;
    }

    /** Returns a selector for the nodes that meet both the given selector and all of the rules. */
    static @Nullable NodeSelector narrowed(@Nullable NodeSelector selector, List<NodeSelectorRequirement> rules) {
        if (rules.isEmpty()) {
            return selector;
        }
        List<NodeSelectorTerm> terms =
                selector == null ? List.of(new NodeSelectorTerm()) : selector.getNodeSelectorTerms();
        return new NodeSelector(terms.stream()
                .map(term -> term.edit().addAllToMatchExpressions(rules).build())
                .toList());
    }
}
