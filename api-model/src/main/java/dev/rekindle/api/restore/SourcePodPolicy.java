package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import org.jspecify.annotations.Nullable;

/** Which source Pod's copy is restored, where a Backup holds one copy for each Pod. */
public record SourcePodPolicy(
        @JsonPropertyDescription(
                "OneToOne takes the source Pod with the destination's instance template and ordinal. OneToMany gives every destination the copy that sourceOfOneToMany names.")
        @Default("OneToOne")
        Mapping dataRestorePolicy,

        @JsonPropertyDescription("The copy to use with OneToMany.") @Nullable
        Source sourceOfOneToMany) {
    public enum Mapping {
        OneToOne,
        OneToMany
    }

    public record Source(
            @JsonPropertyDescription("The name of a source Pod that the Backup holds.") @Required
            String targetPodName) {}
}
