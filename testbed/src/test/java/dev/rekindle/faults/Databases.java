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
    private static final JsonNode LABELS = Json.MAPPER.valueToTree(
            Map.of(Labels.MANAGED_BY, "kubeblocks", Labels.INSTANCE, "shop", Labels.COMPONENT_NAME, "db"));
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
            below(steps, cluster, Kind.COMPONENT, shelves.components())
                    .ifPresent(component -> below(steps, component, Kind.INSTANCE_SET, shelves.instanceSets())
                            .filter(set -> pods(steps, set, LABELS))
                            .ifPresent(set -> {
                                if (running(steps, shelves.components(), component)) {
                                    running(steps, shelves.clusters(), cluster);
                                }
                            }));
        }
    }

    private Optional<Stored> below(List<Step> steps, Stored owner, Kind<?> kind, Shelf shelf) {
        Optional<Stored> found = shelf.find("shop-db");
        if (found.isEmpty()) {
            steps.add(new Step.Chore("KubeBlocks creates the", kind.name(), () -> {
                ObjectNode object = World.child(kind, owner, "shop-db", LABELS).set("spec", SPEC);
                object.withObjectProperty("metadata")
                        .putObject("annotations")
                        .put("apps.kubeblocks.io/cluster-uid", owner.uid);
                shelf.create(object);
            }));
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
