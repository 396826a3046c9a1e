package dev.rekindle.api.peer;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.List;

/** The conditions of a KubeBlocks InstanceSet, whose messages are JSON lists of Pod names. */
public record InstanceSetStatus(List<Condition> conditions) {
    public static final InstanceSetStatus NONE = new InstanceSetStatus(List.of());

    public static InstanceSetStatus of(GenericKubernetesResource instanceSet) {
        return Views.section(instanceSet, "status", InstanceSetStatus.class);
    }

    /** Whether InstanceFailure names the Pod. Unlike InstanceReady and InstanceAvailable, that condition names Pods while it is True. */
    public boolean failed(String pod) {
        return names("InstanceFailure", "True", pod);
    }

    public boolean unavailable(String pod) {
        return names("InstanceReady", "False", pod) || names("InstanceAvailable", "False", pod);
    }

    private boolean names(String type, String status, String pod) {
        return conditions.stream()
                .filter(condition -> type.equals(condition.getType()) && status.equals(condition.getStatus()))
                .anyMatch(condition ->
                        requireNonNullElse(condition.getMessage(), "").contains("\"" + pod + "\""));
    }
}
