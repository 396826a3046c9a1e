package dev.rekindle.kube.model;

import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Json;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.EnvVarSource;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceFieldSelector;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** Copies a target Pod's variables for a Job. */
public final class PodVariables {
    private static final Pattern LABEL_OR_ANNOTATION = Pattern.compile("metadata\\.(labels|annotations)\\['(.*)'\\]");

    private PodVariables() {}

    /** The variables of the Pod's first container. Field references are resolved here, since in the Job they would describe the Job's Pod. */
    public static List<EnvVar> of(Pod pod) {
        return pod.getSpec().getContainers().get(0).getEnv().stream()
                .flatMap(variable -> resolved(variable, pod).stream())
                .toList();
    }

    private static Optional<EnvVar> resolved(EnvVar variable, Pod pod) {
        EnvVarSource source = variable.getValueFrom();
        if (source == null || source.getSecretKeyRef() != null || source.getConfigMapKeyRef() != null) {
            return Optional.of(variable);
        }
        // Any other source, such as a file in one of the Pod's volumes, has a value only inside that Pod, and is left
        // out.
        return Optional.ofNullable(source.getFieldRef())
                .map(field -> field(field.getFieldPath(), pod))
                .or(() ->
                        Optional.ofNullable(source.getResourceFieldRef()).flatMap(resource -> resource(resource, pod)))
                .map(value -> Environment.literal(variable.getName(), value));
    }

    private static String field(String path, Pod pod) {
        Matcher keyed = LABEL_OR_ANNOTATION.matcher(path);
        if (keyed.matches()) {
            String key = keyed.group(2);
            Optional<String> entry = keyed.group(1).equals("labels") ? Meta.label(pod, key) : Meta.annotation(pod, key);
            return entry.orElse("");
        }
        JsonNode value = Json.MAPPER.valueToTree(pod).at("/" + path.replace('.', '/'));
        return value.isArray()
                ? value.valueStream()
                        .map(address -> address.path("ip").asString(""))
                        .collect(joining(","))
                : value.asString("");
    }

    private static Optional<String> resource(ResourceFieldSelector selector, Pod pod) {
        List<Container> containers = pod.getSpec().getContainers();
        String name = selector.getResource().substring(selector.getResource().indexOf('.') + 1);
        BigDecimal divisor = Optional.ofNullable(selector.getDivisor())
                .map(Quantity::getNumericalAmount)
                .filter(amount -> amount.signum() > 0)
                .orElse(BigDecimal.ONE);
        Container container = containers.stream()
                .filter(candidate -> candidate.getName().equals(selector.getContainerName()))
                .findFirst()
                .orElse(containers.get(0));
        boolean ofLimits = selector.getResource().startsWith("limits.");
        return Optional.ofNullable(container.getResources())
                .map(resources -> ofLimits ? resources.getLimits() : resources.getRequests())
                .map(amounts -> amounts.get(name))
                .map(amount -> amount.getNumericalAmount()
                        .divide(divisor, 0, RoundingMode.CEILING)
                        .toPlainString());
    }
}
