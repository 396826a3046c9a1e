package dev.rekindle.api.peer;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.Map;

/** Reads part of an untyped resource as a record. */
final class Views {
    private Views() {}

    static <T> T section(GenericKubernetesResource resource, String name, Class<T> view) {
        return Json.convert(
                requireNonNullElse(resource.getAdditionalProperties().get(name), Map.of()), view);
    }
}
