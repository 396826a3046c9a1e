package dev.rekindle.testbed;

import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A stand-in for KubeBlocks' workload controllers: Cluster to Component to InstanceSet, or Instance, to real Pods.
 * It only ever adds instances. It works out names by itself, so that the operator is not checked against its own code.
 */
public record KubeBlocksStandIn(Space space) {
    public static final List<Kind<?>> KINDS =
            List.of(Kind.CLUSTER, Kind.COMPONENT, Kind.COMPONENT_DEFINITION, Kind.INSTANCE_SET, Kind.INSTANCE);

    /** Syncs in the background. Running the result stops the syncing. */
    public Runnable keepInSync() {
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        ScheduledFuture<?> task = timer.scheduleWithFixedDelay(
                () -> {
                    try {
                        sync();
                    } catch (RuntimeException e) {
                        LoggerFactory.getLogger(KubeBlocksStandIn.class)
                                .debug("The KubeBlocks stand-in will try again", e);
                    }
                },
                0,
                500,
                TimeUnit.MILLISECONDS);
        return () -> {
            task.cancel(false);
            timer.shutdown();
        };
    }

    /** One pass over every Cluster of the namespace. */
    public void sync() {
        for (GenericKubernetesResource cluster : space.list(Kind.CLUSTER)) {
            JsonNode wanted = Json.MAPPER.valueToTree(cluster).path("spec");
            List<Boolean> running = Stream.concat(
                            wanted.path("componentSpecs").valueStream(),
                            wanted.path("shardings").valueStream().flatMap(sharding -> shards(cluster, sharding)))
                    .map(spec -> syncComponent(cluster, spec))
                    .toList();
            space.setStatus(
                    Kind.CLUSTER,
                    Meta.name(cluster),
                    Map.of(
                            "observedGeneration",
                            cluster.getMetadata().getGeneration(),
                            "phase",
                            running.contains(false) ? "Updating" : "Running"));
        }
    }

    /**
     * Takes over the Components that have the sharding's labels, as KubeBlocks does. The stand-in invents no shard
     * names.
     */
    private Stream<JsonNode> shards(GenericKubernetesResource cluster, JsonNode sharding) {
        return space.list(Kind.COMPONENT).stream()
                .filter(component -> Meta.hasLabel(component, Labels.INSTANCE, Meta.name(cluster))
                        && Meta.hasLabel(
                                component,
                                Labels.SHARDING_NAME,
                                sharding.path("name").asString()))
                .map(component ->
                        Meta.name(component).substring(Meta.name(cluster).length() + 1))
                .map(shard ->
                        ((ObjectNode) sharding.path("template")).deepCopy().put("name", shard));
    }

    /** Keeps an account's Secret if the Secret is found by its labels, and otherwise generates a password. */
    private void account(GenericKubernetesResource component, String user, Map<String, String> identity) {
        String name = Meta.name(component) + "-account-" + user.replace('_', '-');
        Map<String, String> labels = new HashMap<>(identity);
        labels.remove("rekindle.dev/stand-in-for");
        labels.put("apps.kubeblocks.io/system-account", user);
        if (space.find(Kind.SECRET, name)
                .filter(secret -> secret.getMetadata().getLabels().entrySet().containsAll(labels.entrySet()))
                .isEmpty()) {
            space.client()
                    .resource(new SecretBuilder()
                            .withMetadata(Meta.childOf(component, name, labels))
                            .withStringData(Map.of(
                                    "username",
                                    user,
                                    "password",
                                    UUID.randomUUID().toString()))
                            .build())
                    .create();
        }
    }

    private boolean syncComponent(GenericKubernetesResource cluster, JsonNode spec) {
        String workload = Meta.name(cluster) + "-" + spec.path("name").asString();
        Map<String, String> identity = Map.of(
                Labels.MANAGED_BY,
                "kubeblocks",
                Labels.INSTANCE,
                Meta.name(cluster),
                Labels.COMPONENT_NAME,
                spec.path("name").asString(),
                "rekindle.dev/stand-in-for",
                "kubeblocks");
        String definition = spec.path("componentDef").asString();
        JsonNode defined = Json.MAPPER
                .valueToTree(space.get(Kind.COMPONENT_DEFINITION, definition))
                .path("spec");
        JsonNode runtime = defined.path("runtime");

        ObjectMeta metadata = Meta.childOf(cluster, workload, identity);
        metadata.setAnnotations(Map.of("apps.kubeblocks.io/cluster-uid", Meta.uid(cluster)));
        GenericKubernetesResource component = put(
                Kind.COMPONENT,
                metadata,
                ((ObjectNode) spec)
                        .deepCopy()
                        .retain("replicas", "instances", "serviceVersion")
                        .put("compDef", definition));
        defined.path("systemAccounts")
                .forEach(account -> account(component, account.path("name").asString(), identity));
        Map<String, Object> podShape =
                Map.of("selector", Map.of("matchLabels", identity), "template", Map.of("spec", runtime));
        GenericKubernetesResource set = put(Kind.INSTANCE_SET, Meta.childOf(component, workload, identity), podShape);
        put(
                Kind.of(Service.class),
                Meta.childOf(set, workload + "-headless", identity),
                Map.of("clusterIP", "None", "publishNotReadyAddresses", true, "selector", identity));

        List<Boolean> ready = new ArrayList<>();
        instances(workload, spec).forEach((name, template) -> {
            Map<String, String> labels = new HashMap<>(identity);
            labels.putAll(Map.of(Labels.POD_NAME, name, Labels.INSTANCE_TEMPLATE, template));
            Map<String, Object> instanceSpec = new HashMap<>(podShape);
            instanceSpec.putAll(Map.of("instanceSetName", workload, "instanceTemplateName", template));
            boolean underInstance = spec.path("enableInstanceAPI").asBoolean(false);
            Map<String, String> findsClaimsBy = underInstance
                    ? Map.of(Labels.MANAGED_BY, "kubeblocks", Labels.INSTANCE_NAME, name)
                    : Map.of(
                            Labels.MANAGED_BY,
                            "kubeblocks",
                            Labels.WORKLOAD_MANAGED_BY,
                            "InstanceSet",
                            Labels.WORKLOAD_INSTANCE,
                            workload);
            labels.putAll(findsClaimsBy);
            // The very last instance takes the definition's last role, and the other instances take its first role.
            JsonNode roles = defined.path("roles");
            if (!roles.isEmpty()) {
                labels.put(
                        Labels.ROLE,
                        roles.path(ready.size() == spec.path("replicas").asInt() - 1 ? roles.size() - 1 : 0)
                                .path("name")
                                .asString());
            }
            GenericKubernetesResource owner =
                    underInstance ? put(Kind.INSTANCE, Meta.childOf(set, name, labels), instanceSpec) : set;
            ready.add(Pods.available(space.find(Kind.POD, name).orElseGet(() -> {
                PodSpec pod = Json.convert(runtime, PodSpec.class)
                        .edit()
                        .withHostname(name)
                        .withSubdomain(workload + "-headless")
                        .build();
                givePasswords(pod.getContainers().get(0).getEnv(), defined.path("vars"), workload);
                spec.path("volumeClaimTemplates")
                        .forEach(claim -> pod.getVolumes().add(volume(owner, name, claim, findsClaimsBy)));
                return Json.convert(put(Kind.POD, Meta.childOf(owner, name, labels), pod), Pod.class);
            })));
        });
        space.setStatus(
                Kind.COMPONENT,
                workload,
                Map.of(
                        "observedGeneration",
                        component.getMetadata().getGeneration(),
                        "phase",
                        ready.contains(false) ? "Updating" : "Running"));
        return !ready.contains(false);
    }

    private static void givePasswords(List<EnvVar> env, JsonNode variables, String workload) {
        for (JsonNode variable : variables) {
            String name = variable.path("name").asString();
            String account = variable.at("/valueFrom/credentialVarRef/name").asString();
            env.removeIf(given -> given.getName().equals(name));
            env.add(Environment.fromSecret(name, workload + "-account-" + account, "password"));
        }
    }

    /** Adopts a claim only by its labels, and cannot create a claim whose name is taken. KubeBlocks does the same. */
    private Volume volume(GenericKubernetesResource owner, String pod, JsonNode template, Map<String, String> labels) {
        String volume = template.path("name").asString();
        ObjectMeta metadata = Meta.childOf(owner, volume + "-" + pod, labels);
        Optional<PersistentVolumeClaim> existing = space.find(Kind.CLAIM, metadata.getName());
        if (existing.filter(claim -> !claim.getMetadata().getLabels().entrySet().containsAll(labels.entrySet()))
                .isPresent()) {
            throw new TestbedException("The KubeBlocks stand-in cannot adopt claim %s: it lacks one of %s."
                    .formatted(metadata.getName(), labels));
        }
        put(Kind.CLAIM, metadata, template.path("spec"));
        return new VolumeBuilder()
                .withName(volume)
                .withNewPersistentVolumeClaim(metadata.getName(), null)
                .build();
    }

    /** The template of each instance, by the instance's name. */
    private static Map<String, String> instances(String workload, JsonNode spec) {
        Map<String, String> instances = new LinkedHashMap<>();
        Set<String> offline = spec.path("offlineInstances")
                .valueStream()
                .map(JsonNode::asString)
                .collect(toSet());
        for (JsonNode template : spec.path("instances")) {
            String name = template.path("name").asString();
            names(workload + "-" + name, template, offline)
                    .limit(template.path("replicas").asInt(1))
                    .forEach(instance -> instances.put(instance, name));
        }
        names(workload, spec, offline)
                .limit(spec.path("replicas").asLong() - instances.size())
                .forEach(instance -> instances.put(instance, ""));
        return instances;
    }

    private static Stream<String> names(String stem, JsonNode spec, Set<String> offline) {
        JsonNode ranges = spec.at("/ordinals/ranges");
        return IntStream.range(0, 10_000)
                .filter(ordinal ->
                        ranges.isEmpty() || ranges.valueStream().anyMatch(range -> isInRange(ordinal, range)))
                .mapToObj(ordinal -> stem + "-" + ordinal)
                .filter(name -> !offline.contains(name));
    }

    private GenericKubernetesResource put(Kind<?> kind, ObjectMeta metadata, Object spec) {
        return space.apply(Json.read(
                Json.write(Map.of(
                        "apiVersion", kind.apiVersion(), "kind", kind.name(), "metadata", metadata, "spec", spec)),
                GenericKubernetesResource.class));
    }

    private static boolean isInRange(int ordinal, JsonNode range) {
        return range.path("start").asInt() <= ordinal
                && ordinal <= range.path("end").asInt();
    }
}
