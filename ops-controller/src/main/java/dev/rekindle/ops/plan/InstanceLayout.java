package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.Cluster;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
    /** KubeBlocks' own default limit. */
    static final int MAX_REPLICAS = 16_384;

    /** The default template has the empty name. */
    record Seat(String name, Cluster.Template template, int ordinal) {}

    static InstanceLayout of(String cluster, Cluster.ComponentSpec spec) {
        return new InstanceLayout(
                cluster + "-" + spec.name(),
                spec.replicas(),
                spec.instances(),
                spec.offlineInstances(),
                spec.ordinals());
    }

    Cluster.Template defaultTemplate() {
        return new Cluster.Template("", (int) (replicas - templateReplicas()), Map.of(), ordinals, List.of(), null);
    }

    private long templateReplicas() {
        return templates.stream().mapToLong(Cluster.Template::replicasOrDefault).sum();
    }

    Verdict<List<Seat>> seats() {
        if (replicas > MAX_REPLICAS || templateReplicas() > replicas) {
            return refuse(
                    Reason.InvalidSpec,
                    "Component %s would have %d replicas, %d of them in instance templates. The total must cover those, and be at most %d."
                            .formatted(workload, replicas, templateReplicas(), MAX_REPLICAS));
        }
        return Verdict.all(Stream.concat(Stream.of(defaultTemplate()), templates.stream())
                        .map(template -> {
                            List<Seat> seats = seatsOf(template);
                            return seats.size() == template.replicasOrDefault()
                                    ? go(seats)
                                    : Verdict.<List<Seat>>refuse(
                                            Reason.InvalidSpec,
                                            "%s would have %d replicas, but its ordinals allow only %d. Widen them in the Cluster first."
                                                    .formatted(
                                                            stem(template),
                                                            template.replicasOrDefault(),
                                                            seats.size()));
                        })
                        .toList())
                .map(all -> all.stream().flatMap(List::stream).toList());
    }

    /** The template's lowest ordinals that are not offline; fewer than its replicas if they run out. */
    List<Seat> seatsOf(Cluster.Template template) {
        int wanted = Math.max(0, template.replicasOrDefault());
        Set<String> skipped = Set.copyOf(offline);
        return candidates(template.ordinals(), (long) wanted + skipped.size())
                .mapToObj(ordinal -> new Seat(stem(template) + "-" + ordinal, template, ordinal))
                .filter(seat -> !skipped.contains(seat.name()))
                .limit(wanted)
                .toList();
    }

    String stem(Cluster.Template template) {
        return template.nameOrEmpty().isEmpty() ? workload : workload + "-" + template.name();
    }

    private static IntStream candidates(Cluster.@Nullable Ordinals ordinals, long enough) {
        if (ordinals == null
                || (ordinals.ranges().isEmpty() && ordinals.discrete().isEmpty())) {
            return IntStream.iterate(0, ordinal -> ordinal + 1);
        }
        // A range can span billions, of which only the first few can be chosen.
        return IntStream.concat(
                        ordinals.discrete().stream().mapToInt(Integer::intValue),
                        ordinals.ranges().stream()
                                .flatMapToInt(range -> IntStream.rangeClosed(range.start(), range.end())
                                        .limit(enough)))
                .distinct()
                .sorted();
    }
}
