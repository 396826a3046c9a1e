package dev.rekindle.api.dataprotection;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The status of an ActionSet or a BackupPolicy. */
public record Availability(
        @JsonPropertyDescription("Available or Unavailable.") @Nullable
        String phase,

        @JsonPropertyDescription("Why the object is Unavailable.") @Nullable
        String message,

        @JsonPropertyDescription("The metadata.generation that this status describes.") @Nullable
        Long observedGeneration) {

    public static Availability of(HasMetadata object, Optional<String> fault) {
        return new Availability(
                fault.isEmpty() ? "Available" : "Unavailable",
                fault.orElse(null),
                object.getMetadata().getGeneration());
    }
}
