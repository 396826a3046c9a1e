package dev.rekindle.api.dataprotection;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The status of an ActionSet or a BackupPolicy. */
public record Availability(
        @Nullable String phase,
        @Nullable String message,
        @Nullable Long observedGeneration) {

    public static Availability of(HasMetadata object, Optional<String> fault) {
        return new Availability(
                fault.isEmpty() ? "Available" : "Unavailable",
                fault.orElse(null),
                object.getMetadata().getGeneration());
    }
}
