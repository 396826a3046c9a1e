package dev.rekindle.api.restore;

import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import org.jspecify.annotations.Nullable;

/** Which Pod's copy is restored, where a Backup holds one for each Pod. */
public record SourcePodPolicy(
        @Default("OneToOne") Mapping dataRestorePolicy,
        @Nullable Source sourceOfOneToMany) {
    public enum Mapping {
        OneToOne,
        OneToMany
    }

    public record Source(@Required String targetPodName) {}
}
