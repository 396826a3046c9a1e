package dev.rekindle.api.dataprotection;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A label selector, and whether one matching Pod is meant or every matching Pod. */
public record PodSelector(
        @JsonPropertyDescription("Labels that a Pod must have.")
        Map<String, String> matchLabels,

        @JsonPropertyDescription("Further conditions on a Pod's labels.")
        List<LabelSelectorRequirement> matchExpressions,

        @JsonPropertyDescription("Any takes the first Ready Pod by name. All takes every match, once all are Ready.")
        @Default("Any")
        @Nullable
        Strategy strategy,

        @JsonPropertyDescription("With strategy Any: the selector to use if no matching Pod is Ready.") @Nullable
        LabelSelector fallbackLabelSelector,

        @JsonPropertyDescription("For KubeBlocks' Incremental Backups. Rekindle does not read it.") @Nullable
        Boolean useParentSelectedPods) {

    public enum Strategy {
        Any,
        All
    }

    public boolean selectsAll() {
        return strategy == Strategy.All;
    }

    public LabelSelector labelSelector() {
        return new LabelSelector(matchExpressions, matchLabels);
    }
}
