package dev.rekindle.kube.model;

import static java.util.Comparator.comparingInt;

import dev.rekindle.kube.model.internal.AdminTemplate;
import io.fabric8.kubernetes.api.model.LocalObjectReference;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The administrator's settings for every Job.
 *
 * @param datasafed the image that holds datasafed, or empty to add none
 * @param exec the image that holds kubectl
 * @param registries replacements for the start of an image's full name, such as docker.io
 * @param accountAnnotations the annotations of the ServiceAccount {@link #ACCOUNT}. If there are any, a Job without a
 *     ServiceAccount of its own runs under that one.
 * @param podTemplate what the administrator adds to every Job's Pod
 */
public record JobImages(
        String datasafed,
        String exec,
        Map<String, String> registries,
        List<String> pullSecrets,
        Map<String, String> accountAnnotations,
        AdminTemplate podTemplate) {
    public static final String ACCOUNT = "rekindle-jobs";

    public JobImages(String datasafed, String exec) {
        this(datasafed, exec, Map.of(), List.of(), Map.of());
    }

    public JobImages(
            String datasafed,
            String exec,
            Map<String, String> registries,
            List<String> pullSecrets,
            Map<String, String> accountAnnotations) {
        this(datasafed, exec, registries, pullSecrets, accountAnnotations, AdminTemplate.NONE);
    }

    public JobImages withPodTemplate(AdminTemplate template) {
        return new JobImages(datasafed, exec, registries, pullSecrets, accountAnnotations, template);
    }

    /** Applies the registries, the pull Secrets and the ServiceAccount to the Job, in place. The shared ServiceAccount gives a cloud identity, and its API token is not mounted. */
    public Job applyTo(Job job) {
        PodSpec pod = job.getSpec().getTemplate().getSpec();
        Stream.concat(pod.getInitContainers().stream(), pod.getContainers().stream())
                .forEach(container -> container.setImage(withRegistryReplaced(container.getImage())));
        pod.setImagePullSecrets(
                pullSecrets.stream().map(LocalObjectReference::new).toList());
        if (pod.getServiceAccountName() == null && !accountAnnotations.isEmpty()) {
            pod.setServiceAccountName(ACCOUNT);
        }
        return job;
    }

    /** The image's name with its registry replaced. The longest prefix that ends at a slash wins. */
    private String withRegistryReplaced(String image) {
        String host = image.split("/", 2)[0];
        boolean hasHost = image.contains("/") && (host.contains(".") || host.contains(":") || host.equals("localhost"));
        String full = hasHost ? image : "docker.io/" + (image.contains("/") ? "" : "library/") + image;
        return registries.entrySet().stream()
                .filter(mapping -> full.startsWith(mapping.getKey() + "/"))
                .max(comparingInt(mapping -> mapping.getKey().length()))
                .map(mapping ->
                        mapping.getValue() + full.substring(mapping.getKey().length()))
                .orElse(image);
    }
}
