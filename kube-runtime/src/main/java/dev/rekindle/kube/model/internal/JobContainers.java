package dev.rekindle.kube.model.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.ResourceRequirementsBuilder;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The containers of Rekindle's Jobs, by name, and the resources that they get. */
public final class JobContainers {
    /** The containers that do a Job's work. Each Job's Pod has one, and any other in its {@code containers} was injected. */
    public static final Set<String> MAIN = Set.of("restore", "backupdata", "exec", "check", "record", "delete");

    private static final Set<String> HELPERS =
            Set.of("dp-copy-datasafed", "dp-claim-folder", "progress", Jobs.PROBE_CONTAINER);

    private static final Map<String, Quantity> REQUESTS =
            Map.of("cpu", new Quantity("50m"), "memory", new Quantity("64Mi"));
    private static final Map<String, Quantity> LIMITS =
            Map.of("cpu", new Quantity("500m"), "memory", new Quantity("512Mi"));

    private JobContainers() {}

    static List<String> names() {
        return Stream.concat(MAIN.stream(), HELPERS.stream()).sorted().toList();
    }

    /**
     * The resources of a container for which nobody has set any. Only Rekindle's own programs get limits, since any limit
     * would kill or slow down the script of some large database.
     */
    static ResourceRequirements defaults(boolean ownProgram) {
        return new ResourceRequirementsBuilder()
                .withRequests(REQUESTS)
                .withLimits(ownProgram ? LIMITS : Map.of())
                .build();
    }

    /**
     * Fills the gaps in the given resources from a fallback. A limit alone stays alone, since Kubernetes then requests
     * as much, and a limit from the fallback is raised to the request.
     */
    static ResourceRequirements fill(@Nullable ResourceRequirements given, @Nullable ResourceRequirements fallback) {
        ResourceRequirements own = requireNonNullElse(given, new ResourceRequirements());
        ResourceRequirements rest = requireNonNullElse(fallback, new ResourceRequirements());
        Map<String, Quantity> requests = new TreeMap<>(rest.getRequests());
        requests.keySet().removeAll(own.getLimits().keySet());
        requests.putAll(own.getRequests());
        Map<String, Quantity> limits = new TreeMap<>(rest.getLimits());
        limits.replaceAll((name, limit) -> Collections.max(List.of(limit, requests.getOrDefault(name, limit))));
        limits.putAll(own.getLimits());
        return own.edit().withRequests(requests).withLimits(limits).build();
    }

    /** What the script of a Job's Pod has left as its container's termination message. */
    public static Optional<String> terminationMessage(Pod pod) {
        return pod.getStatus().getContainerStatuses().stream()
                .flatMap(container -> Pods.end(container).stream())
                .map(ContainerStateTerminated::getMessage)
                .filter(Objects::nonNull)
                .findFirst();
    }
}
