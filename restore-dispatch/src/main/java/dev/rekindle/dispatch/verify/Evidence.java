package dev.rekindle.dispatch.verify;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Optional;

/** What fresh reads found by following a Pod's owners upwards. Each is absent if it does not exist, or nothing led to it. */
public record Evidence(
        Optional<Pod> pod,
        Optional<GenericKubernetesResource> instance,
        Optional<GenericKubernetesResource> instanceSet,
        Optional<GenericKubernetesResource> component,
        Optional<GenericKubernetesResource> cluster) {}
