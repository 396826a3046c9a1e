package dev.rekindle.faults;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.kube.Kind;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Stands in for the StatefulSet controller and KubeBlocks. Like them, it starts a Pod on any claim of the right name, or on a new one. */
record Databases(Shelves shelves, World world, Ledger ledger) {

    private static final String CLUSTER_UID = "apps.kubeblocks.io/cluster-uid";
    private static final JsonNode SPEC =
            Json.readYaml("{replicas: 1, compDef: engine, serviceVersion: 1.0.0}", JsonNode.class);

    void offer(List<Step> steps) {
        for (Stored set : shelves.sets().all()) {
            if (world.needsVolumes) {
                podsOnVolumes(steps, set);
            } else {
                pods(steps, set, set.at("spec", "template", "metadata", "labels"));
            }
        }
        for (Stored cluster : shelves.clusters().all()) {
            List<String> parts = cluster.at("spec").has("shardings") ? shardsTakenOver(steps, cluster) : List.of("db");
            if (!parts.isEmpty() && parts.stream().allMatch(part -> runs(steps, cluster, part))) {
                running(steps, shelves.clusters(), cluster);
            }
        }
    }

    /** KubeBlocks takes over the Components that have the sharding's label. This gives the names of their shards. */
    private List<String> shardsTakenOver(List<Step> steps, Stored cluster) {
        List<Stored> shards = shelves.components().all().stream()
                .filter(component -> !component.label(Labels.SHARDING_NAME).isEmpty())
                .toList();
        shards.stream()
                .filter(shard -> !shard.at("metadata", "annotations").has(CLUSTER_UID))
                .forEach(shard -> steps.add(new Step.Chore(
                        "KubeBlocks takes over",
                        shard.name,
                        () -> shelves.components().edit(shard, json -> {
                            ObjectNode taken = part(Kind.COMPONENT, cluster, shard.label(Labels.COMPONENT_NAME));
                            json.set("spec", SPEC)
                                    .withObjectProperty("metadata")
                                    .setAll(taken.withObjectProperty("metadata")
                                            .retain("ownerReferences", "annotations"));
                        }))));
        return shards.stream().map(shard -> shard.label(Labels.COMPONENT_NAME)).toList();
    }

    private boolean runs(List<Step> steps, Stored cluster, String part) {
        return below(steps, cluster, Kind.COMPONENT, shelves.components(), part)
                .filter(component -> below(steps, component, Kind.INSTANCE_SET, shelves.instanceSets(), part)
                                .filter(set -> pods(steps, set, labels(part)))
                                .isPresent()
                        && running(steps, shelves.components(), component))
                .isPresent();
    }

    private static JsonNode labels(String part) {
        return Json.MAPPER
                .createObjectNode()
                .put(Labels.MANAGED_BY, "kubeblocks")
                .put(Labels.INSTANCE, "shop")
                .put(Labels.COMPONENT_NAME, part);
    }

    private static ObjectNode part(Kind<?> kind, Stored owner, String part) {
        ObjectNode object =
                World.child(kind, owner, "shop-" + part, labels(part)).set("spec", SPEC);
        object.withObjectProperty("metadata").putObject("annotations").put(CLUSTER_UID, owner.uid);
        return object;
    }

    private Optional<Stored> below(List<Step> steps, Stored owner, Kind<?> kind, Shelf shelf, String part) {
        Optional<Stored> found = shelf.find("shop-" + part);
        if (found.isEmpty()) {
            steps.add(
                    new Step.Chore("KubeBlocks creates the", kind.name(), () -> shelf.create(part(kind, owner, part))));
        }
        return found.filter(child -> child.owner().equals(owner.uid));
    }

    private static boolean running(List<Step> steps, Shelf shelf, Stored object) {
        if (object.phase().isEmpty()) {
            steps.add(new Step.Chore(
                    "KubeBlocks calls Running the",
                    object.text("kind"),
                    () -> shelf.setStatus(
                            object, Json.MAPPER.valueToTree(Map.of("phase", "Running", "observedGeneration", 1)))));
        }
        return !object.phase().isEmpty();
    }

    /** Whether all are there. */
    private boolean pods(List<Step> steps, Stored set, JsonNode labels) {
        for (int ordinal = 0; ordinal < set.at("spec", "replicas").asInt(); ordinal++) {
            String name = set.name + "-" + ordinal;
            Optional<Stored> pod = shelves.pods().find(name);
            if (pod.isEmpty()
                    && shelves.claims()
                            .find("data-" + name)
                            .filter(Stored::terminating)
                            .isEmpty()) {
                steps.add(new Step.Chore("the database starts:", name, () -> start(set, name, labels)));
            }
            if (pod.filter(own -> own.owner().equals(set.uid)).isEmpty()) {
                return false;
            }
        }
        return true;
    }

    /** As a Parallel StatefulSet with whenScaled: Delete does. It makes a claim that is missing, and waits for one that is being deleted. */
    private void podsOnVolumes(List<Step> steps, Stored set) {
        JsonNode labels = set.at("spec", "template", "metadata", "labels");
        int replicas = set.at("spec", "replicas").asInt();
        for (int ordinal = 0; ordinal < replicas; ordinal++) {
            String name = set.name + "-" + ordinal;
            if (shelves.claims().find("data-" + name).isEmpty()) {
                steps.add(new Step.Chore("the StatefulSet creates the claim of", name, () -> {
                    ObjectNode claim = World.child(Kind.CLAIM, set, "data-" + name, labels)
                            .set(
                                    "spec",
                                    set.at("spec", "volumeClaimTemplates")
                                            .path(0)
                                            .path("spec")
                                            .deepCopy());
                    claim.withObjectProperty("metadata").remove("ownerReferences");
                    shelves.claims().create(claim);
                }));
            } else if (shelves.pods().find(name).isEmpty() && world.mountable(List.of("data-" + name))) {
                steps.add(new Step.Chore("the database starts:", name, () -> run(set, name, labels, "data-" + name)));
            }
        }
        shelves.databases()
                .filter(pod -> replicas == 0)
                .forEach(pod -> steps.add(new Step.Chore("the StatefulSet scales away", pod.name, () -> {
                    shelves.pods().delete(pod);
                    shelves.claims().find("data-" + pod.name).ifPresent(shelves.claims()::delete);
                })));
    }

    private void start(Stored set, String name, JsonNode labels) {
        Stored claim = shelves.claims().find("data-" + name).orElseGet(() -> {
            ObjectNode empty = World.child(Kind.CLAIM, set, "data-" + name, labels);
            empty.putObject("spec");
            return shelves.claims().create(empty);
        });
        run(set, name, labels, claim.name);
        ledger.databaseStarts(claim);
    }

    private void run(Stored set, String name, JsonNode labels, String claim) {
        ObjectNode spec = Json.MAPPER.createObjectNode();
        spec.putArray("containers").addObject().put("name", "db").put("image", "db");
        spec.putArray("volumes")
                .addObject()
                .put("name", "data")
                .putObject("persistentVolumeClaim")
                .put("claimName", claim);
        world.run(set, name, labels, spec);
    }
}
