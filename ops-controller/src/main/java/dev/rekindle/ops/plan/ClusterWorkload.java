package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.peer.Cluster;
import dev.rekindle.api.peer.ComponentDefinition;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A KubeBlocks Cluster.
 *
 * @param definitions by component name, where they are known
 */
public record ClusterWorkload(GenericKubernetesResource object, Map<String, ComponentDefinition> definitions)
        implements Workload {
    private static final String OPERATIONS = "kubeblocks.io/ops-request";
    private static final String CLAIM_PREFIX = "apps.kubeblocks.io/pvc-name-prefix";

    @Override
    public Kind<?> kind() {
        return Kind.CLUSTER;
    }

    @Override
    public Verdict<Growth> grow(OpsSpec.HorizontalScaling scaling) {
        return component(requireNonNullElse(scaling.componentName(), "")).then(spec -> {
            InstanceLayoutChange change =
                    new InstanceLayoutChange(InstanceLayout.of(name(), spec), requireNonNull(scaling.scaleOut()));
            return change.before()
                    .seats()
                    .then(before -> change.after()
                            .check(roster -> beyondLimit(spec, roster))
                            .then(roster -> roster.seats()
                                    .check(after -> displaced(before, after))
                                    .map(after -> {
                                        Set<String> existing = names(before);
                                        return new Growth(
                                                requireNonNull(spec.name()),
                                                spec.replicas(),
                                                roster.replicas(),
                                                shapeOf(after),
                                                after.stream()
                                                        .filter(seat -> !existing.contains(seat.name()))
                                                        .map(seat -> replica(spec, roster, seat))
                                                        .toList(),
                                                edits(spec, change, roster));
                                    })));
        });
    }

    /** Every instance that KubeBlocks would give a component or shard with this spec. */
    Verdict<List<Growth.Replica>> instancesOf(Cluster.ComponentSpec spec) {
        if (spec.flatInstanceOrdinal() && !spec.instances().isEmpty()) {
            return refuse(
                    Reason.UnsupportedField,
                    "Component %s has flatInstanceOrdinal and instance templates, so its InstanceSet alone knows what its claims will be called. Restore it with KubeBlocks' own OpsRequest."
                            .formatted(spec.name()));
        }
        InstanceLayout roster = InstanceLayout.of(name(), spec);
        return roster.seats()
                .map(seats ->
                        seats.stream().map(seat -> replica(spec, roster, seat)).toList());
    }

    private Verdict<Cluster.ComponentSpec> component(String part) {
        Cluster cluster = Cluster.of(object);
        if (cluster.shardings().stream().anyMatch(sharding -> part.equals(sharding.name()))) {
            return refuse(
                    Reason.UnsupportedField,
                    "%s is a sharding of Cluster %s, and the destination of a scale-out from a Backup must be one component. Scale a sharding with KubeBlocks' own OpsRequest."
                            .formatted(part, name()));
        }
        return cluster.componentSpecs().stream()
                .filter(spec -> part.equals(spec.name()))
                .findFirst()
                .map(spec -> spec.flatInstanceOrdinal()
                        ? Verdict.<Cluster.ComponentSpec>refuse(
                                Reason.UnsupportedField,
                                "Component %s has flatInstanceOrdinal, so its InstanceSet alone knows what the new instances will be called. Scale it with KubeBlocks' own OpsRequest, without a Backup."
                                        .formatted(part))
                        : go(spec))
                .orElseGet(() -> refuse(
                        Reason.WorkloadNotFound,
                        "Cluster %s has no component \"%s\". Set componentName to one of: %s."
                                .formatted(
                                        name(),
                                        part,
                                        Text.list(cluster.componentSpecs().stream()
                                                .map(Cluster.ComponentSpec::name)
                                                .filter(Objects::nonNull)
                                                .toList()))));
    }

    private ComponentDefinition definition(Cluster.ComponentSpec spec) {
        return definitions.getOrDefault(spec.name(), ComponentDefinition.UNKNOWN);
    }

    private Optional<Problem> beyondLimit(Cluster.ComponentSpec spec, InstanceLayout after) {
        return Optional.ofNullable(definition(spec).replicasLimit())
                .filter(limit -> after.replicas() < limit.minReplicas() || after.replicas() > limit.maxReplicas())
                .map(limit -> Reason.LimitExceeded.because(
                        "Component %s would have %d replicas, and its ComponentDefinition allows %d to %d. Ask for another number."
                                .formatted(spec.name(), after.replicas(), limit.minReplicas(), limit.maxReplicas())));
    }

    private static Optional<Problem> displaced(List<InstanceLayout.Seat> before, List<InstanceLayout.Seat> after) {
        Set<String> staying = names(after);
        return before.stream()
                .map(InstanceLayout.Seat::name)
                .filter(name -> !staying.contains(name))
                .findFirst()
                .map(name -> Reason.InvalidSpec.because(
                        "The change would remove instance %s, and a scale-out removes none. Add as many replicas as it brings online."
                                .formatted(name)));
    }

    private Growth.Replica replica(Cluster.ComponentSpec spec, InstanceLayout roster, InstanceLayout.Seat seat) {
        Cluster.Template template = seat.template();
        Map<String, PrepareDataConfig.ClaimSpec> volumes = new LinkedHashMap<>();
        // KubeBlocks honours persistentVolumeClaimName on a component's claim templates only.
        spec.volumeClaimTemplates()
                .forEach(claim -> volumes.put(
                        claim.name(), volume(spec, roster, seat, claim, claim.persistentVolumeClaimName())));
        template.volumeClaimTemplates()
                .forEach(claim -> volumes.put(claim.name(), volume(spec, roster, seat, claim, null)));
        PrepareDataConfig.Scheduling scheduling = Stream.of(
                        template.schedulingPolicy(),
                        spec.schedulingPolicy(),
                        Cluster.of(object).schedulingPolicy(),
                        definition(spec).runtime())
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        return new Growth.Replica(seat.name(), seat.ordinal(), List.copyOf(volumes.values()), scheduling);
    }

    private PrepareDataConfig.ClaimSpec volume(
            Cluster.ComponentSpec spec,
            InstanceLayout roster,
            InstanceLayout.Seat seat,
            Cluster.ClaimTemplate claim,
            @Nullable String givenPrefix) {
        String template = seat.template().nameOrEmpty();
        Map<String, String> labels = new HashMap<>(spec.labels());
        labels.putAll(seat.template().labels());
        labels.putAll(claim.labels());
        labels.putAll(Map.of(
                Labels.MANAGED_BY,
                "kubeblocks",
                Labels.INSTANCE,
                name(),
                Labels.COMPONENT_NAME,
                requireNonNull(spec.name()),
                Labels.CLAIM_TEMPLATE,
                claim.name(),
                Labels.WORKLOAD_MANAGED_BY,
                "InstanceSet",
                Labels.WORKLOAD_INSTANCE,
                roster.workload(),
                Labels.POD_NAME,
                seat.name()));
        if (!template.isEmpty()) {
            labels.put(Labels.INSTANCE_TEMPLATE, template);
        }
        if (spec.enableInstanceAPI()) {
            labels.put(Labels.INSTANCE_NAME, seat.name());
        }
        String stem = Optional.ofNullable(givenPrefix)
                .filter(prefix -> !prefix.isEmpty())
                .or(() -> Optional.ofNullable(claim.annotations().get(CLAIM_PREFIX)))
                .map(prefix -> template.isEmpty() ? prefix : prefix + "-" + template)
                .orElse(claim.name() + "-" + roster.stem(seat.template()));
        PersistentVolumeClaimSpec wanted = requireNonNullElse(claim.spec(), new PersistentVolumeClaimSpec());
        // To KubeBlocks an empty class means the default one. To Kubernetes it would mean none.
        return Growth.volume(
                claim.name(),
                stem,
                labels,
                claim.annotations(),
                "".equals(wanted.getStorageClassName())
                        ? wanted.edit().withStorageClassName(null).build()
                        : wanted);
    }

    private Map<String, Object> edits(Cluster.ComponentSpec spec, InstanceLayoutChange change, InstanceLayout after) {
        String at =
                "/spec/componentSpecs/" + Cluster.of(object).componentSpecs().indexOf(spec);
        Map<String, Object> edits = new LinkedHashMap<>(Map.of(at + "/replicas", after.replicas()));
        if (!after.templates().equals(spec.instances())) {
            ArrayNode templates = Json.MAPPER.createArrayNode();
            Json.MAPPER
                    .valueToTree(object.getAdditionalProperties())
                    .at(at + "/instances")
                    .forEach(templates::add);
            for (int index = 0; index < templates.size(); index++) {
                ((ObjectNode) templates.get(index))
                        .put("replicas", after.templates().get(index).replicasOrDefault());
            }
            edits.put(at + "/instances", templates.addAll(change.newTemplatesVerbatim()));
        }
        if (!after.offline().equals(spec.offlineInstances())) {
            edits.put(at + "/offlineInstances", after.offline());
        }
        return edits;
    }

    @Override
    public String shape(String part) {
        return seats(part).match(ClusterWorkload::shapeOf, Problem::message, Problem::message);
    }

    @Override
    public boolean hasInstance(String part, String name) {
        // Where the names cannot be told, any instance may exist.
        return seats(part)
                .match(
                        seats -> names(seats).contains(name),
                        unknown -> true,
                        unknown -> unknown.reason() != Reason.WorkloadNotFound);
    }

    private Verdict<List<InstanceLayout.Seat>> seats(String part) {
        return component(part).then(spec -> InstanceLayout.of(name(), spec).seats());
    }

    private static Set<String> names(List<InstanceLayout.Seat> seats) {
        return seats.stream().map(InstanceLayout.Seat::name).collect(Collectors.toCollection(TreeSet::new));
    }

    private static String shapeOf(List<InstanceLayout.Seat> seats) {
        return Names.digest(String.join(",", names(seats)));
    }

    @Override
    public Verdict<Workload> receptive(boolean force) {
        String phase = requireNonNullElse(object.get("status", "phase"), "new");
        if (phase.equals("Stopped") || phase.equals("Stopping")) {
            return refuse(
                    Reason.WorkloadNotReady,
                    "Cluster %s is %s. Start it, then create the request again.".formatted(name(), phase));
        }
        return force || Set.of("Running", "Abnormal", "Failed").contains(phase)
                ? go(this)
                : waitFor(
                        Reason.WorkloadNotReady,
                        "Waiting for Cluster %s to be Running; it is %s. Set force to start regardless."
                                .formatted(name(), phase));
    }

    @Override
    public Optional<Problem> busy() {
        return Meta.annotation(object, OPERATIONS)
                .map(String::strip)
                .filter(queue -> !Set.of("", "[]", "null").contains(queue))
                .map(queue -> Reason.WorkloadNotReady.because(
                        "The claims are filled. Waiting for KubeBlocks' own operations on Cluster %s to end: %s"
                                .formatted(name(), Text.shorten(queue, 500))));
    }

    @Override
    public Optional<String> caveat(String part) {
        return Optional.ofNullable(definitions.get(part))
                .filter(ComponentDefinition::loadsNewReplicas)
                .map(definition ->
                        "The ComponentDefinition of %s has dataDump and dataLoad actions, so KubeBlocks will load a running replica's data over the restored data."
                                .formatted(part));
    }

    private String name() {
        return Meta.name(object);
    }
}
