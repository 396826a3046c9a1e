package dev.rekindle.dispatch.verify;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Optional;

/**
 * A target Pod and the objects that own it, all read fresh from the API server. An object is absent if it does not
 * exist, or if no owner reference or label led to it.
 */
public record Evidence(
        Optional<Pod> pod,
        Optional<GenericKubernetesResource> instance,
        Optional<GenericKubernetesResource> instanceSet,
        Optional<GenericKubernetesResource> component,
        Optional<GenericKubernetesResource> cluster) {}
