package dev.rekindle.kube.model.internal;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodSecurityContext;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.SecurityContext;
import io.fabric8.kubernetes.api.model.Toleration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The administrator's Pod template, which {@link JobTemplate} applies to every Job. It has only those fields of a
 * PodTemplateSpec that cannot change which data a Job reads or writes. {@link AdminTemplates} reads one.
 */
public record AdminTemplate(Metadata metadata, Spec spec) {
    /** The container name that stands for every container. */
    static final String EVERY_CONTAINER = "*";

    public static final AdminTemplate NONE = new AdminTemplate(null, null);

    public record Metadata(Map<String, String> labels, Map<String, String> annotations) {}

    public record Spec(
            List<Toleration> tolerations,
            Map<String, String> nodeSelector,
            @Nullable String priorityClassName,
            @Nullable PodSecurityContext securityContext,
            List<ContainerSettings> containers) {}

    public record ContainerSettings(
            @Nullable String name,
            @Nullable ResourceRequirements resources,
            @Nullable SecurityContext securityContext) {}

    public AdminTemplate(@Nullable Metadata metadata, @Nullable Spec spec) {
        this.metadata = requireNonNullElse(metadata, new Metadata(Map.of(), Map.of()));
        this.spec = requireNonNullElse(spec, new Spec(List.of(), Map.of(), null, null, List.of()));
    }

    /** Lays the template's security context over the Pod's. A template that forbids root takes the root user away. */
    PodSecurityContext securityContext(PodSecurityContext ofJob) {
        PodSecurityContext merged = Overlay.of(ofJob, spec.securityContext());
        boolean contradictory =
                Boolean.TRUE.equals(merged.getRunAsNonRoot()) && Objects.equals(merged.getRunAsUser(), 0L);
        return contradictory ? merged.edit().withRunAsUser(null).build() : merged;
    }

    /**
     * Gives a container its security context and its resources. Resources that the request has set come first, then
     * those under the container's own name, those under {@code *}, and the defaults.
     */
    Container complete(Container container, SecurityContext ofJob, ResourceRequirements defaults) {
        ContainerSettings named = settingsOf(container.getName());
        ContainerSettings every = settingsOf(EVERY_CONTAINER);
        SecurityContext context = Overlay.of(Overlay.of(ofJob, every.securityContext()), named.securityContext());
        ResourceRequirements resources = Stream.of(named.resources(), every.resources(), defaults)
                .reduce(JobContainers.fill(container.getResources(), null), JobContainers::fill);
        return container
                .edit()
                .withSecurityContext(context.equals(new SecurityContext()) ? null : context)
                .withResources(resources)
                .build();
    }

    private ContainerSettings settingsOf(String name) {
        return spec.containers().stream()
                .filter(settings -> name.equals(settings.name()))
                .findFirst()
                .orElseGet(() -> new ContainerSettings(name, null, null));
    }
}
