package dev.rekindle.kube.model;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Label selectors. */
public final class Selectors {
    private Selectors() {}

    public static boolean isEmpty(LabelSelector selector) {
        return selector.getMatchLabels().isEmpty()
                && selector.getMatchExpressions().isEmpty();
    }

    /** Whether the labels satisfy the selector. An expression with an unknown operator matches nothing. */
    public static boolean matches(LabelSelector selector, Map<String, String> labels) {
        return labels.entrySet().containsAll(selector.getMatchLabels().entrySet())
                && selector.getMatchExpressions().stream().allMatch(rule -> holds(rule, labels.get(rule.getKey())));
    }

    private static boolean holds(LabelSelectorRequirement rule, @Nullable String value) {
        return switch (requireNonNullElse(rule.getOperator(), "")) {
            case "In" -> value != null && rule.getValues().contains(value);
            case "NotIn" -> value == null || !rule.getValues().contains(value);
            case "Exists" -> value != null;
            case "DoesNotExist" -> value == null;
            default -> false;
        };
    }

    /** The selector as text for a message. */
    public static String describe(LabelSelector selector) {
        return Stream.concat(
                        new TreeMap<>(selector.getMatchLabels())
                                .entrySet().stream().map(Object::toString),
                        selector.getMatchExpressions().stream()
                                .map(rule -> rule.getKey() + " " + rule.getOperator() + " " + rule.getValues()))
                .collect(joining(","));
    }
}
