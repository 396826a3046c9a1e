package dev.rekindle.compatibility;

import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Crds;
import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.deploy.Main;
import dev.rekindle.deploy.forecast.Forecast;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.web.view.Answers;
import dev.rekindle.web.view.Recovery;
import dev.rekindle.web.view.RequestView;
import dev.rekindle.web.view.RestoreView;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.introspect.BeanPropertyDefinition;
import tools.jackson.databind.node.ObjectNode;

/**
 * What manifests, scripts and clients can rely on, one fact a line. A line {@code subject: fact} must remain. A line
 * {@code subject! fact} restricts its subject, and must not appear on a subject that a release had without it.
 */
record Surface(SortedSet<String> lines) {
    private static final Set<String> RESTRICTIONS = Set.of(
            "pattern",
            "format",
            "minimum",
            "maximum",
            "minLength",
            "maxLength",
            "minItems",
            "maxItems",
            "uniqueItems",
            "x-kubernetes-list-type");

    /** Restrictions that have taken the place of a released one, and that accept all that it did. */
    private static final Map<String, String> WIDENED = Map.of(
            "pattern \"^latest$|[0-9]\"", "pattern " + Json.write("^\\d{4}-\\d{2}-\\d{2}T\\d{2}:\\d{2}:\\d{2}Z$"),
            "rule \"has(self.name) != has(self.policyName)\"", "needs name",
            "rule \"has(self.backupName) != has(self.backupPolicyName)\"", "needs backupName");

    /** Restrictions that hold for every object without the new field that they name. */
    private static final Set<String> ON_NEW_FIELDS = Set.of(
            "crd OpsRequest/v1alpha1 .spec! rule \"has(self.rollback) == has(oldSelf.rollback)\"",
            "crd Restore/v1alpha1 .spec! rule \"has(self.primaryClaim) == has(oldSelf.primaryClaim)\"");

    /** Prints the surface of the classes on the class path, and of the chart in the given folder. */
    public static void main(String[] chart) {
        of(Main.commandLine().getCommandSpec(), definitions(), Path.of(chart[0]))
                .lines()
                .forEach(System.out::println);
    }

    static List<ObjectNode> definitions() {
        return Stream.of(Crds.own(), Crds.standalone(), Crds.plugin())
                .flatMap(List::stream)
                .map(yaml -> Json.readYaml(yaml, ObjectNode.class))
                .toList();
    }

    static Surface of(CommandSpec command, List<ObjectNode> definitions, Path chart) {
        Surface surface = new Surface(new TreeSet<>());
        surface.command("rekindle", command);
        definitions.forEach(surface::definition);
        JsonNode schema = Json.MAPPER.readTree(chart.resolve("values.schema.json"));
        surface.schema("value ", schema, schema);
        surface.defaults("value ", Json.readYaml(Scratch.read(chart.resolve("values.yaml")), JsonNode.class));
        Stream.of(RestoreView.class, RequestView.class, Recovery.View.class, Forecast.class)
                .forEach(answer -> surface.answer(
                        "json " + answer.getName().replaceAll(".*\\.", "") + " ",
                        Answers.MAPPER.constructType(answer),
                        Set.of()));
        Stream.of(Reason.values()).forEach(reason -> surface.has("reason " + reason, "exists"));
        return surface;
    }

    /** What the release had that this surface lacks, and what this surface newly forbids. */
    List<String> breaksOf(Collection<String> released) {
        Set<String> before = Set.copyOf(released);
        Set<String> subjects = released.stream().map(Surface::subject).collect(toSet());
        return Stream.concat(
                        released.stream()
                                .filter(line -> !restricts(line) && !lines.contains(line))
                                .map(line -> "lost " + line),
                        lines.stream()
                                .filter(line -> restricts(line)
                                        && !before.contains(line)
                                        && !before.contains(narrower(line))
                                        && !ON_NEW_FIELDS.contains(line)
                                        && subjects.contains(subject(line)))
                                .map(line -> "new " + line))
                .toList();
    }

    private static String narrower(String restriction) {
        String subject = subject(restriction) + "! ";
        return subject + WIDENED.getOrDefault(restriction.substring(subject.length()), "");
    }

    private static String subject(String line) {
        return line.split("[:!] ", 2)[0];
    }

    private static boolean restricts(String line) {
        return line.startsWith(subject(line) + "! ");
    }

    private void has(String subject, Object fact) {
        lines.add(subject + ": " + fact);
    }

    private void demands(String subject, Object fact) {
        lines.add(subject + "! " + fact);
    }

    private void command(String path, CommandSpec command) {
        has("command " + path, "exists");
        command.args().stream()
                .filter(ArgSpec::required)
                .forEach(argument -> demands("command " + path, "needs " + argument.paramLabel()));
        command.positionalParameters()
                .forEach(
                        parameter -> has("command " + path, "takes " + parameter.arity() + " at " + parameter.index()));
        for (OptionSpec option : command.options()) {
            for (String name : option.names()) {
                String flag = "flag " + path + " " + name;
                has(
                        flag,
                        "takes " + option.arity() + (option.isMultiValue() ? ", repeatedly" : "")
                                + (option.splitRegex().isEmpty() ? "" : ", split at " + option.splitRegex()));
                Optional.ofNullable(option.defaultValueString())
                        .filter(value -> !value.matches("null|\\[]|\\{}|false|"))
                        .ifPresent(value -> has(flag, "default " + value));
                Optional.ofNullable(option.completionCandidates())
                        .ifPresent(values -> values.forEach(value -> has(flag, "allows " + value)));
            }
        }
        command.subcommands().forEach((name, subcommand) -> command(path + " " + name, subcommand.getCommandSpec()));
    }

    private void definition(JsonNode definition) {
        JsonNode names = definition.at("/spec/names");
        for (JsonNode version : definition.at("/spec/versions")) {
            String kind = "crd %s/%s"
                    .formatted(
                            names.path("kind").asString(), version.path("name").asString());
            has(
                    kind,
                    definition.at("/metadata/name").asString() + ", "
                            + definition.at("/spec/scope").asString() + ", served " + version.path("served"));
            Stream.of("shortNames", "categories")
                    .forEach(list -> names.path(list).forEach(name -> has(kind, "called " + name.asString())));
            version.path("subresources").propertyNames().forEach(name -> has(kind, "subresource " + name));
            version.path("additionalPrinterColumns")
                    .forEach(column -> has(kind, "column " + column.path("name").asString()));
            schema(kind + " ", version.at("/schema/openAPIV3Schema"), definition);
        }
    }

    private void schema(String path, JsonNode given, JsonNode document) {
        JsonNode schema =
                given.has("$ref") ? document.at(given.path("$ref").asString().substring(1)) : given;
        String subject = path.strip();
        has(
                subject,
                schema.path("type").isMissingNode()
                        ? "any"
                        : schema.path("type").toString().replace("\"", ""));
        Stream.of("default", "x-kubernetes-preserve-unknown-fields", "x-kubernetes-int-or-string")
                .filter(schema::has)
                .forEach(key -> has(subject, key + " " + schema.path(key)));
        RESTRICTIONS.stream().filter(schema::has).forEach(key -> demands(subject, key + " " + schema.path(key)));
        schema.path("required").forEach(field -> demands(subject, "needs " + field.asString()));
        schema.path("x-kubernetes-validations").forEach(rule -> demands(subject, "rule " + rule.path("rule")));
        for (JsonNode value : schema.path("enum")) {
            demands(subject, "only listed values");
            has(subject, "allows " + value);
        }
        // Kubernetes' own types are its promise, and would make up nine tenths of the lines.
        if (!path.matches(".*\\.(affinity|valueFrom|topologySpreadConstraints|volumeClaimSpec)$")) {
            schema.path("properties")
                    .properties()
                    .forEach(field -> schema(path + "." + field.getKey(), field.getValue(), document));
        }
        Map.of("items", "[]", "additionalProperties", ".*").forEach((key, step) -> {
            if (schema.path(key).isObject()) {
                schema(path + step, schema.path(key), document);
            }
        });
    }

    private void defaults(String path, JsonNode values) {
        if (values.isObject() && !values.isEmpty()) {
            values.properties().forEach(value -> defaults(path + "." + value.getKey(), value.getValue()));
        } else {
            has(path, "default " + values);
        }
    }

    private void answer(String path, JavaType type, Set<JavaType> enclosing) {
        if (type.isContainerType()) {
            answer(path + (type.isMapLikeType() ? ".*" : "[]"), type.getContentType(), enclosing);
        } else if (type.isRecordType() && !enclosing.contains(type)) {
            Set<JavaType> inside =
                    Stream.concat(enclosing.stream(), Stream.of(type)).collect(toSet());
            Answers.MAPPER._serializationContext().introspectBeanDescription(type).findProperties().stream()
                    .filter(BeanPropertyDefinition::couldSerialize)
                    .forEach(field -> answer(path + "." + field.getName(), field.getPrimaryType(), inside));
        } else {
            has(path, type.getRawClass().getSimpleName());
        }
    }
}
