package dev.rekindle.api.dataprotection;

import io.fabric8.generator.annotation.Default;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A label selector, and whether any one matching Pod is meant or all of them. */
public record PodSelector(
        Map<String, String> matchLabels,
        List<LabelSelectorRequirement> matchExpressions,
        @Default("Any") @Nullable Strategy strategy,
        @Nullable LabelSelector fallbackLabelSelector,
        @Nullable Boolean useParentSelectedPods) {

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
