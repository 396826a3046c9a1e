package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.peer.Cluster;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Applies a {@code scaleOut} to a component's roster, by KubeBlocks' arithmetic. */
record InstanceLayoutChange(InstanceLayout before, OpsSpec.ScaleOut out) {

    Verdict<InstanceLayout> after() {
        return newTemplates().check(this::misnamed).then(this::apply);
    }

    /** As they were written, with every field that we do not model. */
    List<JsonNode> newTemplatesVerbatim() {
        return out.newInstances() == null
                ? List.of()
                : out.newInstances().valueStream().toList();
    }

    private Verdict<List<Cluster.Template>> newTemplates() {
        Verdict<List<Cluster.Template>> malformed = refuse(
                Reason.InvalidSpec,
                "scaleOut.newInstances is no list of instance templates, each with a name and 0 or more replicas. Write it as in a Cluster's instances.");
        JsonNode given = out.newInstances();
        if (given != null && !(given.isArray() && given.valueStream().allMatch(JsonNode::isObject))) {
            return malformed;
        }
        try {
            List<Cluster.Template> templates = newTemplatesVerbatim().stream()
                    .map(template -> Json.convert(template, Cluster.Template.class))
                    .toList();
            return templates.stream()
                            .anyMatch(template -> template.nameOrEmpty().isEmpty() || template.replicasOrDefault() < 0)
                    ? malformed
                    : go(templates);
        } catch (JacksonException e) {
            return malformed;
        }
    }

    private Optional<Problem> misnamed(List<Cluster.Template> added) {
        List<String> known =
                before.templates().stream().map(Cluster.Template::nameOrEmpty).toList();
        List<String> named = Stream.of(
                        out.instances().stream().map(OpsSpec.TemplateChange::name),
                        added.stream().map(Cluster.Template::nameOrEmpty),
                        out.offlineInstancesToOnline().stream())
                .flatMap(names -> names)
                .toList();
        Set<String> seen = new HashSet<>();
        return Stream.of(
                        out.instances().stream()
                                .map(OpsSpec.TemplateChange::name)
                                .filter(name -> !known.contains(name))
                                .map(name -> "has no instance template %s. It has: %s. Add a new one with newInstances."
                                        .formatted(name, Text.list(known))),
                        added.stream()
                                .map(Cluster.Template::nameOrEmpty)
                                .filter(known::contains)
                                .map(name ->
                                        "has instance template %s already. Grow it with instances.".formatted(name)),
                        out.offlineInstancesToOnline().stream()
                                .filter(name -> !before.offline().contains(name))
                                .map(name -> "has no offline instance %s. Offline are: %s."
                                        .formatted(name, Text.list(before.offline()))),
                        named.stream()
                                .filter(name -> !seen.add(name))
                                .map(name -> "is given %s twice. Name it once.".formatted(name)))
                .flatMap(faults -> faults)
                .findFirst()
                .map(fault -> Reason.InvalidSpec.because("Component " + before.workload() + " " + fault));
    }

    private Verdict<InstanceLayout> apply(List<Cluster.Template> added) {
        List<String> offline = before.offline().stream()
                .filter(name -> !out.offlineInstancesToOnline().contains(name))
                .toList();
        InstanceLayout onlined = new InstanceLayout(
                before.workload(), before.replicas(), before.templates(), offline, before.ordinals());
        Map<String, Integer> gains = new HashMap<>();
        Stream.concat(Stream.of(before.defaultTemplate()), before.templates().stream())
                .forEach(template -> gains.put(template.nameOrEmpty(), returning(template, onlined)));
        out.instances().forEach(change -> gains.put(change.name(), change.replicaChanges()));
        long implied = gains.values().stream().mapToLong(Integer::longValue).sum()
                + added.stream().mapToLong(Cluster.Template::replicasOrDefault).sum();
        long total = out.replicaChanges() == null ? implied : out.replicaChanges();
        if (total < implied) {
            return refuse(
                    Reason.InvalidSpec,
                    "scaleOut.replicaChanges is %d, but its templates and onlined instances add %d. Raise it, or leave it out."
                            .formatted(total, implied));
        }
        return Verdict.unless(Growth.outOfBounds(total), total)
                .map(bounded -> new InstanceLayout(
                        before.workload(),
                        before.replicas() + bounded.intValue(),
                        Stream.concat(
                                        before.templates().stream()
                                                .map(template ->
                                                        grown(template, gains.getOrDefault(template.nameOrEmpty(), 0))),
                                        added.stream())
                                .toList(),
                        offline,
                        before.ordinals()));
    }

    private static Cluster.Template grown(Cluster.Template template, int gain) {
        return gain == 0 ? template : template.withReplicas(template.replicasOrDefault() + gain);
    }

    /** An onlined instance counts only if the template, enlarged by all of its own, would reach its ordinal. */
    private int returning(Cluster.Template template, InstanceLayout onlined) {
        List<String> own = out.offlineInstancesToOnline().stream()
                .filter(name -> Names.ordinal(name)
                        .filter(ordinal -> name.equals(before.stem(template) + "-" + ordinal))
                        .isPresent())
                .toList();
        return (int) onlined.seatsOf(grown(template, own.size())).stream()
                .filter(seat -> own.contains(seat.name()))
                .count();
    }
}
