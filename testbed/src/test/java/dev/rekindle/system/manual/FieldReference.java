package dev.rekindle.system.manual;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import dev.rekindle.api.Crds;
import dev.rekindle.api.Json;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.EnvFromSource;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.SecretKeySelector;
import io.fabric8.kubernetes.api.model.SecretReference;
import io.fabric8.kubernetes.api.model.SecurityContext;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import io.fabric8.kubernetes.api.model.VolumeMount;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Writes docs/fields.md from the CRDs. Each object of a schema gets one table, and an equal object links to that table. */
final class FieldReference {
    private static final String INTRODUCTION = """
            # Field reference

            This page is generated from the CRDs, so `kubectl explain rkrestore.spec` gives the same descriptions. Do not edit it: [Testing](testing.md#the-manual) says how to generate it again.

            "Required" applies only if the enclosing object is given. "Default" is the value that the API server fills in. "Immutable" means that the API server rejects a change, so you create a new object instead. With KubeBlocks or the Go pgBackRest plugin installed, their own CRDs of the backup kinds or of Archive apply.

            """;
    private static final String KUBERNETES_API =
            "https://kubernetes.io/docs/reference/generated/kubernetes-api/v1.34/#";
    private static final List<Class<?>> CORE_TYPES = List.of(
            Affinity.class,
            EnvFromSource.class,
            EnvVar.class,
            ObjectReference.class,
            PersistentVolumeClaimSpec.class,
            ResourceRequirements.class,
            SecretKeySelector.class,
            SecretReference.class,
            SecurityContext.class,
            Toleration.class,
            TopologySpreadConstraint.class,
            VolumeMount.class);
    private static final List<Class<?>> META_TYPES =
            List.of(Condition.class, LabelSelector.class, LabelSelectorRequirement.class);

    private final StringBuilder page = new StringBuilder(INTRODUCTION);
    private final List<String> undescribed = new ArrayList<>();
    private final Map<Shape, String> headings = new HashMap<>();
    private final Deque<Table> unwritten = new ArrayDeque<>();

    /** All that a table shows. A status is written by a controller, so its tables have fewer columns. */
    private record Shape(JsonNode properties, JsonNode required, boolean immutable, boolean inStatus) {}

    private record Table(String heading, Shape shape) {}

    FieldReference() {
        List<JsonNode> definitions = Stream.of(Crds.own(), Crds.standalone(), Crds.plugin())
                .flatMap(List::stream)
                .map(yaml -> Json.readYaml(yaml, JsonNode.class).path("spec"))
                .toList();
        page.append(definitions.stream()
                .map(FieldReference::kindOf)
                .map(kind -> link(kind, kind))
                .collect(joining(", ", "The kinds are ", ".\n")));
        definitions.forEach(this::writeKind);
    }

    String page() {
        return page.toString();
    }

    /** The fields that have no description. */
    List<String> undescribed() {
        return undescribed;
    }

    private static String kindOf(JsonNode definition) {
        return definition.at("/names/kind").asString();
    }

    private void writeKind(JsonNode definition) {
        String kind = kindOf(definition);
        JsonNode version = definition.at("/versions/0");
        boolean namespaced = definition.path("scope").asString().equals("Namespaced");
        page.append("\n## %s\n\nIts `apiVersion` is `%s/%s`, and it is %s.\n"
                .formatted(
                        kind,
                        definition.path("group").asString(),
                        version.path("name").asString(),
                        namespaced ? "namespaced" : "cluster-scoped"));
        for (String section : List.of("spec", "status")) {
            JsonNode schema = version.at("/schema/openAPIV3Schema/properties/" + section);
            if (schema.has("properties")) {
                unwritten.add(new Table(kind + " " + section, shapeOf(schema, false, section.equals("status"))));
            }
            while (!unwritten.isEmpty()) {
                writeTable(unwritten.remove());
            }
        }
    }

    private static Shape shapeOf(JsonNode schema, boolean immutable, boolean inStatus) {
        return new Shape(schema.path("properties"), schema.path("required"), immutable, inStatus);
    }

    private void writeTable(Table table) {
        page.append("\n### ").append(table.heading()).append("\n\n");
        page.append(
                table.shape().inStatus()
                        ? "| Field | Type | Description |\n|---|---|---|\n"
                        : "| Field | Type | Required | Default | Immutable | Description |\n|---|---|---|---|---|---|\n");
        table.shape()
                .properties()
                .properties()
                .forEach(field -> page.append(row(table, field.getKey(), field.getValue())));
    }

    private String row(Table table, String name, JsonNode schema) {
        Shape parent = table.shape();
        String path = table.heading() + "." + name;
        boolean immutable = parent.immutable()
                || schema.path("x-kubernetes-validations")
                        .valueStream()
                        .anyMatch(rule -> rule.path("rule").asString().equals("self == oldSelf"));
        boolean required = parent.required()
                .valueStream()
                .anyMatch(field -> field.asString().equals(name));
        String description = schema.path("description").asString("");
        if (description.isEmpty()) {
            undescribed.add(path);
        }
        String type = typeOf(path, schema, immutable, parent.inStatus()) + bounds(schema);
        String fallback = schema.has("default") ? code(schema.path("default").asString()) : "";
        List<String> cells = parent.inStatus()
                ? List.of(code(name), type, description)
                : List.of(code(name), type, required ? "yes" : "", fallback, immutable ? "yes" : "", description);
        return cells.stream()
                .map(cell -> cell.replace("|", "\\|").replace("$", "\\$"))
                .collect(joining(" | ", "| ", " |\n"));
    }

    private String typeOf(String path, JsonNode schema, boolean immutable, boolean inStatus) {
        if (schema.has("items")) {
            return "list of " + typeOf(path, schema.path("items"), immutable, inStatus);
        }
        if (schema.path("additionalProperties").isObject()) {
            return "map of " + typeOf(path, schema.path("additionalProperties"), immutable, inStatus);
        }
        if (schema.has("properties")) {
            return kubernetesType(schema, CORE_TYPES, "core")
                    .or(() -> kubernetesType(schema, META_TYPES, "meta"))
                    .orElseGet(() -> link("object", headingOf(path, shapeOf(schema, immutable, inStatus))));
        }
        if (schema.has("enum")) {
            return schema.path("enum")
                    .valueStream()
                    .map(value -> code(value.asString()))
                    .collect(joining(", "));
        }
        if (schema.has("x-kubernetes-int-or-string")) {
            return "quantity";
        }
        return schema.path("format").asString("").equals("date-time")
                ? "time"
                : schema.path("type").asString("any");
    }

    /** The heading of the table for this shape. A shape that is new gets a table under the given path. */
    private String headingOf(String path, Shape shape) {
        if (headings.putIfAbsent(shape, path) == null) {
            unwritten.add(new Table(path, shape));
        }
        return headings.get(shape);
    }

    /** A CRD does not name its embedded types, so they are known by their fields, which Kubernetes leaves undescribed. */
    private static Optional<String> kubernetesType(JsonNode schema, List<Class<?>> types, String group) {
        JsonNode properties = schema.path("properties");
        Set<String> fields = Set.copyOf(properties.propertyNames());
        return types.stream()
                .filter(type -> fields.equals(
                        Set.of(type.getAnnotation(JsonPropertyOrder.class).value())))
                .filter(type -> properties.valueStream().noneMatch(field -> field.has("description")))
                .map(Class::getSimpleName)
                .map(name -> "[%s](%s%s-v1-%s)".formatted(name, KUBERNETES_API, name.toLowerCase(Locale.ROOT), group))
                .findFirst();
    }

    private static String bounds(JsonNode schema) {
        return bound(schema, "minimum", ", at least %d")
                + bound(schema, "maximum", ", at most %d")
                + bound(schema, "minItems", ", at least %d")
                + bound(schema, "maxItems", ", at most %d")
                + bound(schema, "maxLength", ", at most %d characters");
    }

    private static String bound(JsonNode schema, String key, String words) {
        long value = schema.path(key).asLong(Integer.MAX_VALUE);
        return value == Integer.MAX_VALUE ? "" : words.formatted(value);
    }

    private static String link(String text, String heading) {
        return "[%s](#%s)".formatted(text, anchor(heading));
    }

    /** The anchor that GitHub gives a heading. */
    static String anchor(String heading) {
        return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
    }

    private static String code(String text) {
        return "`" + text + "`";
    }
}
