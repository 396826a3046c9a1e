package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.Cluster;
import dev.rekindle.kube.model.Names;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The fields of a KubeBlocks component that decide its instances' names. */
record InstanceLayout(
        String workload,
        int replicas,
        List<Cluster.Template> templates,
        List<String> offline,
        Cluster.@Nullable Ordinals ordinals) {
    /** KubeBlocks' default limit on the replicas of a component. */
    static final int MAX_REPLICAS = 16_384;

    /** One instance of the component. The default instance template has the empty name. */
    record Instance(String name, Cluster.Template template, int ordinal) {}

    static InstanceLayout of(String cluster, Cluster.ComponentSpec spec) {
        return new InstanceLayout(
                cluster + "-" + spec.name(),
                spec.replicas(),
                spec.instances(),
                spec.offlineInstances(),
                spec.ordinals());
    }

    private Cluster.Template defaultTemplate() {
        return new Cluster.Template("", (int) (replicas - templateReplicas()), Map.of(), ordinals, List.of(), null);
    }

    private long templateReplicas() {
        return templates.stream().mapToLong(Cluster.Template::replicasOrDefault).sum();
    }

    Verdict<List<Instance>> instances() {
        if (replicas > MAX_REPLICAS || templateReplicas() > replicas) {
            return refuse(
                    Reason.InvalidSpec,
                    "Component %s would have %d replicas, %d of them in instance templates. The total must be at least the templates' sum, and at most %d."
                            .formatted(workload, replicas, templateReplicas(), MAX_REPLICAS));
        }
        return Verdict.all(allTemplates().map(this::everyInstanceOf).toList())
                .map(byTemplate -> byTemplate.stream().flatMap(List::stream).toList());
    }

    /** Returns the default instance template, followed by the named templates. */
    Stream<Cluster.Template> allTemplates() {
        return Stream.concat(Stream.of(defaultTemplate()), templates.stream());
    }

    private Verdict<List<Instance>> everyInstanceOf(Cluster.Template template) {
        List<Instance> instances = instancesOf(template);
        if (instances.size() == template.replicasOrDefault()) {
            return go(instances);
        }
        return refuse(
                Reason.InvalidSpec,
                "%s would have %d replicas, but its ordinals allow only %d. Widen them in the Cluster first."
                        .formatted(namePrefix(template), template.replicasOrDefault(), instances.size()));
    }

    static Set<String> names(List<Instance> instances) {
        return instances.stream().map(Instance::name).collect(Collectors.toCollection(TreeSet::new));
    }

    /** Returns a digest of the instances' names, whatever their order. */
    static String digest(List<Instance> instances) {
        return Names.digest(String.join(",", names(instances)));
    }

    /**
     * Returns the template's instances, which take the lowest ordinals that are not offline. There are fewer instances
     * than replicas if the ordinals run out.
     */
    List<Instance> instancesOf(Cluster.Template template) {
        int wanted = Math.max(0, template.replicasOrDefault());
        Set<String> skipped = Set.copyOf(offline);
        return allowedOrdinals(template.ordinals(), (long) wanted + skipped.size())
                .mapToObj(ordinal -> new Instance(namePrefix(template) + "-" + ordinal, template, ordinal))
                .filter(instance -> !skipped.contains(instance.name()))
                .limit(wanted)
                .toList();
    }

    /** Returns the name of the template's instances without their ordinal. */
    String namePrefix(Cluster.Template template) {
        return template.nameOrEmpty().isEmpty() ? workload : workload + "-" + template.name();
    }

    private static IntStream allowedOrdinals(Cluster.@Nullable Ordinals ordinals, long enough) {
        if (ordinals == null
                || (ordinals.ranges().isEmpty() && ordinals.discrete().isEmpty())) {
            return IntStream.iterate(0, ordinal -> ordinal + 1);
        }
        // A range can span billions of ordinals, of which only the first few can be chosen.
        IntStream ranged = ordinals.ranges().stream()
                .flatMapToInt(range ->
                        IntStream.rangeClosed(range.start(), range.end()).limit(enough));
        IntStream discrete = ordinals.discrete().stream().mapToInt(Integer::intValue);
        return IntStream.concat(discrete, ranged).distinct().sorted();
    }
}
