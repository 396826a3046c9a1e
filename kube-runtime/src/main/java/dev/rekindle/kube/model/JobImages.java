package dev.rekindle.kube.model;

import static java.util.Comparator.comparing;

import io.fabric8.kubernetes.api.model.LocalObjectReference;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What the administrator decides about every Job.
 *
 * @param datasafed empty to add none
 * @param exec holds kubectl
 * @param registries replaces the start of an image's full name, such as docker.io
 * @param accountAnnotations if there are any, a Job without an account of its own runs under one that bears them
 */
public record JobImages(
        String datasafed,
        String exec,
        Map<String, String> registries,
        List<String> pullSecrets,
        Map<String, String> accountAnnotations) {
    public static final String ACCOUNT = "rekindle-jobs";

    public JobImages(String datasafed, String exec) {
        this(datasafed, exec, Map.of(), List.of(), Map.of());
    }

    /** Changes the Job in place. The shared account is for a cloud identity, so its API token stays out. */
    public Job applyTo(Job job) {
        PodSpec pod = job.getSpec().getTemplate().getSpec();
        Stream.concat(pod.getInitContainers().stream(), pod.getContainers().stream())
                .forEach(container -> container.setImage(mapped(container.getImage())));
        pod.setImagePullSecrets(
                pullSecrets.stream().map(LocalObjectReference::new).toList());
        if (pod.getServiceAccountName() == null && !accountAnnotations.isEmpty()) {
            pod.setServiceAccountName(ACCOUNT);
        }
        return job;
    }

    /** By the longest start that ends at a slash. */
    String mapped(String image) {
        String host = image.split("/", 2)[0];
        boolean hasHost = image.contains("/") && (host.contains(".") || host.contains(":") || host.equals("localhost"));
        String full = hasHost ? image : "docker.io/" + (image.contains("/") ? "" : "library/") + image;
        return registries.entrySet().stream()
                .filter(mapping -> full.startsWith(mapping.getKey() + "/"))
                .max(comparing(mapping -> mapping.getKey().length()))
                .map(mapping ->
                        mapping.getValue() + full.substring(mapping.getKey().length()))
                .orElse(image);
    }
}
