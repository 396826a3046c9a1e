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

/** Applies a {@code scaleOut} to a component's instance layout, counting replicas the way KubeBlocks does. */
record InstanceLayoutChange(InstanceLayout before, OpsSpec.ScaleOut scaleOut) {
    Verdict<InstanceLayout> after() {
        return parseNewTemplates()
                .check(added -> checkChangedTemplatesExist())
                .check(this::checkNewTemplatesDoNotExist)
                .check(added -> checkInstancesAreOffline())
                .check(this::checkNoNameIsRepeated)
                .then(this::apply);
    }

    /** Returns the new instance templates as they were written, with the fields that Rekindle does not model. */
    List<JsonNode> newTemplatesVerbatim() {
        return scaleOut.newInstances() == null
                ? List.of()
                : scaleOut.newInstances().valueStream().toList();
    }

    private Verdict<List<Cluster.Template>> parseNewTemplates() {
        Verdict<List<Cluster.Template>> malformed = refuse(
                Reason.InvalidSpec,
                "scaleOut.newInstances is not a list of instance templates, each with a name and 0 or more replicas. Write it as in a Cluster's instances.");
        JsonNode given = scaleOut.newInstances();
        if (given != null && !(given.isArray() && given.valueStream().allMatch(JsonNode::isObject))) {
            return malformed;
        }
        try {
            List<Cluster.Template> templates = newTemplatesVerbatim().stream()
                    .map(template -> Json.convert(template, Cluster.Template.class))
                    .toList();
            boolean valid = templates.stream()
                    .allMatch(template -> !template.nameOrEmpty().isEmpty() && template.replicasOrDefault() >= 0);
            return valid ? go(templates) : malformed;
        } catch (JacksonException e) {
            return malformed;
        }
    }

    private Optional<Problem> checkChangedTemplatesExist() {
        List<String> known = namesOf(before.templates());
        return changedTemplateNames().stream()
                .filter(name -> !known.contains(name))
                .findFirst()
                .map(name -> invalid("has no instance template %s. It has: %s. Add a new one with newInstances."
                        .formatted(name, Text.list(known))));
    }

    private Optional<Problem> checkNewTemplatesDoNotExist(List<Cluster.Template> added) {
        return namesOf(added).stream()
                .filter(namesOf(before.templates())::contains)
                .findFirst()
                .map(name -> invalid("has instance template %s already. Add replicas to it with scaleOut.instances."
                        .formatted(name)));
    }

    private Optional<Problem> checkInstancesAreOffline() {
        return scaleOut.offlineInstancesToOnline().stream()
                .filter(name -> !before.offline().contains(name))
                .findFirst()
                .map(name -> invalid("has no offline instance %s. Its offline instances are: %s."
                        .formatted(name, Text.list(before.offline()))));
    }

    private Optional<Problem> checkNoNameIsRepeated(List<Cluster.Template> added) {
        Set<String> seen = new HashSet<>();
        return Stream.of(changedTemplateNames(), namesOf(added), scaleOut.offlineInstancesToOnline())
                .flatMap(List::stream)
                .filter(name -> !seen.add(name))
                .findFirst()
                .map(name -> invalid("is given %s twice. Name it once.".formatted(name)));
    }

    private List<String> changedTemplateNames() {
        return scaleOut.instances().stream().map(OpsSpec.TemplateChange::name).toList();
    }

    private static List<String> namesOf(List<Cluster.Template> templates) {
        return templates.stream().map(Cluster.Template::nameOrEmpty).toList();
    }

    private Problem invalid(String fault) {
        return Reason.InvalidSpec.because("Component " + before.workload() + " " + fault);
    }

    private Verdict<InstanceLayout> apply(List<Cluster.Template> added) {
        List<String> stillOffline = before.offline().stream()
                .filter(name -> !scaleOut.offlineInstancesToOnline().contains(name))
                .toList();
        Map<String, Integer> gains = gainsByTemplate(stillOffline);
        long implied = gains.values().stream().mapToLong(Integer::longValue).sum()
                + added.stream().mapToLong(Cluster.Template::replicasOrDefault).sum();
        long total = scaleOut.replicaChanges() == null ? implied : scaleOut.replicaChanges();
        if (total < implied) {
            return refuse(
                    Reason.InvalidSpec,
                    "scaleOut.replicaChanges is %d, but its templates and onlined instances add %d. Raise it, or leave it out."
                            .formatted(total, implied));
        }
        Stream<Cluster.Template> existing = before.templates().stream()
                .map(template -> grown(template, gains.getOrDefault(template.nameOrEmpty(), 0)));
        List<Cluster.Template> templates =
                Stream.concat(existing, added.stream()).toList();
        return Verdict.unless(Growth.checkAddedCount(total), total)
                .map(count -> before.replicas() + count.intValue())
                .map(replicas ->
                        new InstanceLayout(before.workload(), replicas, templates, stillOffline, before.ordinals()));
    }

    /**
     * Returns how many replicas each existing instance template gains: the number that the request gives for it, or
     * else the number of its instances that come back online.
     */
    private Map<String, Integer> gainsByTemplate(List<String> stillOffline) {
        InstanceLayout online = new InstanceLayout(
                before.workload(), before.replicas(), before.templates(), stillOffline, before.ordinals());
        Map<String, Integer> gains = new HashMap<>();
        before.allTemplates().forEach(template -> gains.put(template.nameOrEmpty(), countBackOnline(template, online)));
        scaleOut.instances().forEach(change -> gains.put(change.name(), change.replicaChanges()));
        return gains;
    }

    private static Cluster.Template grown(Cluster.Template template, int gain) {
        return gain == 0 ? template : template.withReplicas(template.replicasOrDefault() + gain);
    }

    /**
     * Counts the template's instances that come back online. An instance counts only if the template would reach its
     * ordinal after growing by all of the template's instances that the request names.
     */
    private int countBackOnline(Cluster.Template template, InstanceLayout online) {
        List<String> named = scaleOut.offlineInstancesToOnline().stream()
                .filter(name -> belongsTo(template, name))
                .toList();
        return (int) online.instancesOf(grown(template, named.size())).stream()
                .filter(instance -> named.contains(instance.name()))
                .count();
    }

    private boolean belongsTo(Cluster.Template template, String instanceName) {
        return Names.ordinal(instanceName)
                .filter(ordinal -> instanceName.equals(before.namePrefix(template) + "-" + ordinal))
                .isPresent();
    }
}
