package dev.rekindle.ops.plan.internal.claims;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.Limits;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.internal.SourceClaims;
import dev.rekindle.ops.plan.internal.StatefulSetClaims;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The claims, and for a Cluster the Pods, that a manifest would lead to. The dry run plans for these.
 *
 * @param claims the claims that name Rekindle, in the order of their Pods
 */
public record ExpectedClaims(List<PersistentVolumeClaim> claims, List<StatefulSet> sets, List<Pod> pods) {

    /** Whether the manifest is a StatefulSet or a claim that names Rekindle, or a KubeBlocks Cluster with spec.restore. */
    public static boolean asksForData(JsonNode object) {
        Predicate<JsonNode> namesRekindle =
                claim -> claim.at("/spec/dataSourceRef/apiGroup").asString("").equals(SourceClaims.GROUP);
        return switch (object.path("kind").asString("")) {
            case "StatefulSet" ->
                object.at("/spec/volumeClaimTemplates").valueStream().anyMatch(namesRekindle);
            case "PersistentVolumeClaim" ->
                namesRekindle.test(object) && !object.at("/spec").has("volumeName");
            case "Cluster" ->
                object.path("apiVersion").asString("").startsWith("apps.kubeblocks.io/")
                        && object.at("/spec/restore").isObject();
            default -> false;
        };
    }

    /** A claim without a class gets the default one, as from the API server. */
    public static Verdict<ExpectedClaims> of(GenericKubernetesResource manifest, Optional<String> defaultClass) {
        Verdict<ExpectedClaims> expected =
                switch (manifest.getKind()) {
                    case "StatefulSet" -> Verdict.go(ofStatefulSet(Json.convert(manifest, StatefulSet.class)));
                    case "Cluster" -> ofCluster(manifest);
                    default ->
                        Verdict.go(new ExpectedClaims(
                                List.of(Json.convert(manifest, PersistentVolumeClaim.class)), List.of(), List.of()));
                };
        return expected.map(all -> new ExpectedClaims(
                        all.claims.stream()
                                .map(claim -> withClass(claim, defaultClass))
                                .toList(),
                        all.sets,
                        all.pods))
                .check(all -> Optional.of(Reason.NothingToRestore.because(
                                "%s %s has no replicas or no claim templates, so nothing would be filled. Add them."
                                        .formatted(manifest.getKind(), Meta.name(manifest))))
                        .filter(problem -> all.claims.isEmpty()));
    }

    private static PersistentVolumeClaim withClass(PersistentVolumeClaim claim, Optional<String> defaultClass) {
        return claim.getSpec().getStorageClassName() != null
                ? claim
                : claim.edit()
                        .editSpec()
                        .withStorageClassName(defaultClass.orElse(null))
                        .endSpec()
                        .build();
    }

    private static ExpectedClaims ofStatefulSet(StatefulSet set) {
        StatefulSet bounded = set.edit()
                .editSpec()
                .withReplicas(Math.min(set.getSpec().getReplicas(), Limits.INSTANCES_PER_REQUEST))
                .endSpec()
                .build();
        return new ExpectedClaims(
                new StatefulSetClaims(bounded, Map.of())
                        .slots(List.of()).stream()
                                .filter(slot ->
                                        SourceClaims.namedBy(slot.template()).isPresent())
                                .map(slot -> slot.template()
                                        .edit()
                                        .editMetadata()
                                        .withName(slot.claim())
                                        .withUid(slot.claim())
                                        .withNamespace(set.getMetadata().getNamespace())
                                        .endMetadata()
                                        .build())
                                .toList(),
                List.of(set),
                List.of());
    }

    private static Verdict<ExpectedClaims> ofCluster(GenericKubernetesResource cluster) {
        JsonNode spec = Json.MAPPER.valueToTree(cluster).path("spec");
        String group = spec.at("/restore/source/apiGroup").asString("");
        if (!group.equals(SourceClaims.GROUP)) {
            return Verdict.refuse(
                    Reason.UnsupportedField,
                    "spec.restore.source.apiGroup is \"%s\", so KubeBlocks restores this Cluster itself, without Rekindle's checks. To have Rekindle do it, change that field to %s."
                            .formatted(group, SourceClaims.GROUP));
        }
        ExpectedClaims all = new ExpectedClaims(new ArrayList<>(), List.of(), new ArrayList<>());
        spec.path("componentSpecs")
                .forEach(component -> all.addComponent(
                        cluster, component, component.path("name").asString(""), Map.of()));
        for (JsonNode sharding : spec.path("shardings")) {
            String name = sharding.path("name").asString("");
            upTo(sharding.path("shards"))
                    .forEach(shard -> all.addComponent(
                            cluster,
                            sharding.path("template"),
                            name + "-shard" + shard,
                            Map.of(Labels.SHARDING_NAME, name)));
        }
        return Verdict.go(all);
    }

    private static IntStream upTo(JsonNode count) {
        return IntStream.range(0, Math.min(count.asInt(1), Limits.INSTANCES_PER_REQUEST));
    }

    private void addComponent(
            GenericKubernetesResource cluster, JsonNode component, String name, Map<String, String> ofShard) {
        upTo(component.path("replicas"))
                .takeWhile(any -> pods.size() < Limits.INSTANCES_PER_REQUEST)
                .forEach(ordinal -> {
                    String podName = "%s-%s-%d".formatted(Meta.name(cluster), name, ordinal);
                    ObjectNode pod = Json.MAPPER.createObjectNode();
                    pod.putObject("metadata").put("name", podName);
                    ArrayNode volumes = pod.putObject("spec").putArray("volumes");
                    for (JsonNode template : component.path("volumeClaimTemplates")) {
                        String volume = template.path("name").asString("");
                        claims.add(claimOf(cluster, template, volume + "-" + podName)
                                .edit()
                                .editMetadata()
                                .addToLabels(ofShard)
                                .addToLabels(Labels.COMPONENT_NAME, name)
                                .endMetadata()
                                .build());
                        volumes.addObject()
                                .put("name", volume)
                                .putObject("persistentVolumeClaim")
                                .put("claimName", volume + "-" + podName);
                    }
                    pods.add(Json.convert(pod, Pod.class));
                });
    }

    /** The claim as KubeBlocks would stamp it. It gives the source's namespace only if that is another. */
    private static PersistentVolumeClaim claimOf(GenericKubernetesResource cluster, JsonNode template, String name) {
        String namespace = cluster.getMetadata().getNamespace();
        JsonNode restore = Json.MAPPER.valueToTree(cluster).at("/spec/restore");
        String kind = restore.at("/source/kind").asString("");
        Map<String, String> annotations = new HashMap<>(Map.of(SourceClaims.KUBEBLOCKS + "source-kind", kind));
        Optional.of(restore.path("pitr").asString(""))
                .filter(time -> !time.isEmpty())
                .ifPresent(time -> annotations.put(SourceClaims.KUBEBLOCKS + "pitr", time));
        Optional.of(restore.path("parameters"))
                .filter(JsonNode::isObject)
                .ifPresent(given -> annotations.put(SourceClaims.KUBEBLOCKS + "parameters", given.toString()));
        String elsewhere = Optional.of(restore.at("/source/namespace").asString(""))
                .filter(other -> !other.isEmpty() && !other.equals(namespace))
                .orElse(null);
        return new PersistentVolumeClaimBuilder()
                .withNewMetadata()
                .withNamespace(namespace)
                .withName(name)
                .withUid(name)
                .addToLabels(Labels.INSTANCE, Meta.name(cluster))
                .withAnnotations(annotations)
                .endMetadata()
                .withNewSpecLike(
                        template.has("spec")
                                ? Json.convert(template.path("spec"), PersistentVolumeClaimSpec.class)
                                : new PersistentVolumeClaimSpec())
                .withNewDataSourceRef(
                        SourceClaims.GROUP, kind, restore.at("/source/name").asString(""), elsewhere)
                .endSpec()
                .build();
    }
}
