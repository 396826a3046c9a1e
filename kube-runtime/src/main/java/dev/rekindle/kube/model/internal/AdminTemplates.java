package dev.rekindle.kube.model.internal;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.Toleration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;

/** Reads and checks an {@link AdminTemplate}, so that a fault stops the operator's start and not every later Job. */
public final class AdminTemplates {
    private static final JsonMapper STRICT = Json.MAPPER
            .rebuild()
            .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .annotationIntrospector(new WithoutAnySetters())
            .build();

    private static final String LABEL_NAME = "[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?";
    private static final Pattern KEY = Pattern.compile("([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?" + LABEL_NAME);
    private static final Pattern VALUE = Pattern.compile("(" + LABEL_NAME + ")?");

    /** The labels and annotations by which Rekindle, KubeBlocks or Kubernetes know a Job. */
    private static final Pattern RESERVED = Pattern.compile(
            "(rekindle\\.dev|batch\\.kubernetes\\.io|dataprotection\\.kubeblocks\\.io)/.*|app\\.kubernetes\\.io/managed-by|job-name|controller-uid");

    private static final Set<String> EFFECTS = Set.of("", "NoSchedule", "PreferNoSchedule", "NoExecute");
    private static final Pattern RESOURCE = Pattern.compile("cpu|memory|ephemeral-storage|hugepages-.+|.+/.+");

    /** fabric8's types collect the fields that they do not know, which would hide a misspelling. */
    private static final class WithoutAnySetters extends JacksonAnnotationIntrospector {
        private static final long serialVersionUID = 1L;

        @Override
        public Boolean hasAnySetter(MapperConfig<?> config, Annotated member) {
            return false;
        }
    }

    private AdminTemplates() {}

    /** Returns the template, or a refusal that names its first fault. */
    public static Verdict<AdminTemplate> read(JsonNode document) {
        try {
            AdminTemplate template = STRICT.treeToValue(document, AdminTemplate.class);
            return Verdict.unless(faults(template).findFirst().map(Reason.InvalidSpec::because), template);
        } catch (UnrecognizedPropertyException e) {
            List<String> known = e.getKnownPropertyIds().stream()
                    .map(Object::toString)
                    .filter(name -> !name.equals("additionalProperties"))
                    .sorted()
                    .toList();
            return Verdict.refuse(
                    Reason.UnsupportedField,
                    "%s is not a field that the template can set. The fields at that place are: %s."
                            .formatted(pathOf(e), String.join(", ", known)));
        } catch (JacksonException e) {
            return Verdict.refuse(
                    Reason.InvalidSpec, "%s has the wrong type. Write it as in a Pod.".formatted(pathOf(e)));
        }
    }

    private static String pathOf(JacksonException fault) {
        String path = fault.getPath().stream()
                .map(part ->
                        part.getPropertyName() == null ? "[" + part.getIndex() + "]" : "." + part.getPropertyName())
                .collect(joining());
        return path.isEmpty() ? "The document" : path.substring(1);
    }

    private static Stream<String> faults(AdminTemplate template) {
        AdminTemplate.Metadata metadata = template.metadata();
        AdminTemplate.Spec spec = template.spec();
        return Stream.of(
                        entryFaults("metadata.labels", metadata.labels(), VALUE.asMatchPredicate()),
                        entryFaults("metadata.annotations", metadata.annotations(), any -> true),
                        entryFaults("spec.nodeSelector", spec.nodeSelector(), VALUE.asMatchPredicate()),
                        spec.tolerations().stream().flatMap(toleration -> tolerationFault(toleration).stream()),
                        Stream.ofNullable(spec.priorityClassName())
                                .filter(name -> !name.isEmpty() && !Names.isValid(name))
                                .map("spec.priorityClassName is \"%s\", which is no PriorityClass's name."::formatted),
                        spec.containers().stream().flatMap(container -> containerFaults(container, spec)))
                .flatMap(faults -> faults);
    }

    private static Stream<String> entryFaults(String field, Map<String, String> entries, Predicate<String> valid) {
        return entries.entrySet().stream()
                .flatMap(entry -> entryFault(entry, valid, field.startsWith("metadata")).stream()
                        .map(fault -> "%s has \"%s\", %s".formatted(field, entry.getKey(), fault)));
    }

    private static Optional<String> entryFault(
            Map.Entry<String, String> entry, Predicate<String> valid, boolean identifies) {
        if (!KEY.matcher(entry.getKey()).matches()) {
            return Optional.of("which Kubernetes does not accept as a key.");
        }
        if (identifies && RESERVED.matcher(entry.getKey()).matches()) {
            return Optional.of("which identifies a Job and cannot be set. Remove it.");
        }
        return entry.getValue() == null || !valid.test(entry.getValue())
                ? Optional.of("whose value Kubernetes does not accept.")
                : Optional.empty();
    }

    private static Optional<String> tolerationFault(@Nullable Toleration toleration) {
        return toleration != null && isValid(toleration)
                ? Optional.empty()
                : Optional.of(
                        "spec.tolerations has %s. A toleration needs operator Equal with a key, or Exists without a value. Its effect is NoSchedule, PreferNoSchedule or NoExecute, and tolerationSeconds needs NoExecute."
                                .formatted(Json.write(Optional.ofNullable(toleration))));
    }

    private static boolean isValid(Toleration toleration) {
        String key = requireNonNullElse(toleration.getKey(), "");
        String value = requireNonNullElse(toleration.getValue(), "");
        String effect = requireNonNullElse(toleration.getEffect(), "");
        boolean matchable =
                switch (requireNonNullElse(toleration.getOperator(), "")) {
                    case "Exists" ->
                        value.isEmpty() && (key.isEmpty() || KEY.matcher(key).matches());
                    case "Equal", "" ->
                        KEY.matcher(key).matches() && VALUE.matcher(value).matches();
                    default -> false;
                };
        return matchable
                && EFFECTS.contains(effect)
                && (toleration.getTolerationSeconds() == null || effect.equals("NoExecute"));
    }

    private static Stream<String> containerFaults(
            AdminTemplate.@Nullable ContainerSettings container, AdminTemplate.Spec spec) {
        String name = container == null ? "" : requireNonNullElse(container.name(), "");
        if (container == null
                || !(name.equals(AdminTemplate.EVERY_CONTAINER)
                        || JobContainers.names().contains(name))) {
            return Stream.of(
                    "spec.containers has the name \"%s\", but the template cannot add a container. Write \"*\" for every container, or one of: %s."
                            .formatted(name, String.join(", ", JobContainers.names())));
        }
        if (spec.containers().stream()
                        .filter(other -> other != null && name.equals(other.name()))
                        .count()
                > 1) {
            return Stream.of("spec.containers has the name \"%s\" twice. Keep one.".formatted(name));
        }
        return Stream.ofNullable(container.resources())
                .flatMap(AdminTemplates::resourceFaults)
                .map(fault -> "In the resources of container \"%s\", %s".formatted(name, fault));
    }

    private static Stream<String> resourceFaults(ResourceRequirements resources) {
        Map<String, Quantity> limits = resources.getLimits();
        List<String> unreadable = Stream.concat(resources.getRequests().entrySet().stream(), limits.entrySet().stream())
                .filter(entry -> !RESOURCE.matcher(entry.getKey()).matches()
                        || Claims.bytes(String.valueOf(entry.getValue()))
                                .filter(amount -> amount.signum() >= 0)
                                .isEmpty())
                .map(entry -> "\"%s: %s\" is not a resource with a quantity. Write it like cpu: 500m, or memory: 1Gi."
                        .formatted(entry.getKey(), entry.getValue()))
                .toList();
        if (!unreadable.isEmpty()) {
            return unreadable.stream();
        }
        return resources.getRequests().entrySet().stream()
                .filter(request ->
                        request.getValue().compareTo(limits.getOrDefault(request.getKey(), request.getValue())) > 0)
                .map(request -> "the request for %s is above its limit. Lower it.".formatted(request.getKey()));
    }
}
