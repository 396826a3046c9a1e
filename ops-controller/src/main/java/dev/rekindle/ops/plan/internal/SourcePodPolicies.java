package dev.rekindle.ops.plan.internal;

import dev.rekindle.api.restore.SourcePodPolicy;
import org.jspecify.annotations.Nullable;

/** Says which Pod's copy an instance gets, where a Backup holds one copy for each Pod. */
public final class SourcePodPolicies {
    private SourcePodPolicies() {}

    /** Without a name, each instance gets the copy of its own ordinal. */
    public static SourcePodPolicy naming(@Nullable String sourcePod) {
        return sourcePod == null || sourcePod.isEmpty()
                ? new SourcePodPolicy(SourcePodPolicy.Mapping.OneToOne, null)
                : new SourcePodPolicy(SourcePodPolicy.Mapping.OneToMany, new SourcePodPolicy.Source(sourcePod));
    }
}
