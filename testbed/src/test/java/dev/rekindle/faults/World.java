package dev.rekindle.faults;

import dev.rekindle.api.Json;
import dev.rekindle.kube.Kind;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Stands in for the Job controller, the kubelet, the garbage collector and claim protection. */
final class World {
    static final String JOB_ENDS = "the Job ends:";
    static final String PROTECTION = "kubernetes.io/pvc-protection";
    private static final JsonNode RUNNING =
            Json.readYaml("{phase: Running, conditions: [{type: Ready, status: 'True'}]}", JsonNode.class);
    private static final Map<Boolean, JsonNode> POD_END = Map.of(
            true, Json.readYaml("{phase: Succeeded}", JsonNode.class),
            false,
                    Json.readYaml(
                            "{phase: Failed, containerStatuses: [{name: restore, state: {terminated: {exitCode: 1}}}]}",
                            JsonNode.class));
    private static final JsonNode REPORTED = Json.readYaml(
            "{phase: Succeeded, containerStatuses: [{name: backupdata, state: {terminated: {exitCode: 0, message: '{}'}}}]}",
            JsonNode.class);
    private static final JsonNode BOUND = Json.readYaml("{phase: Bound}", JsonNode.class);
    private static final Map<Boolean, JsonNode> JOB_END = Map.of(
            true, Json.readYaml("{conditions: [{type: Complete, status: 'True'}]}", JsonNode.class),
            false,
                    Json.readYaml(
                            "{conditions: [{type: Failed, status: 'True', reason: BackoffLimitExceeded, lastTransitionTime: '2026-03-06T00:00:00Z'}]}",
                            JsonNode.class));

    private final Shelves shelves;
    private final Ledger ledger;
    private final Consumer<Runnable> onceItHasWorked;
    private final Set<String> gone = new HashSet<>();
    private final Set<String> started = new HashSet<>();
    private final Set<String> done = new HashSet<>();
    boolean nextJobFails;
    /** Whether a Pod waits until its claims are Bound. */
    boolean needsVolumes;

    World(MemoryApi api, Shelves shelves, Ledger ledger, Consumer<Runnable> onceItHasWorked) {
        this.shelves = shelves;
        this.ledger = ledger;
        this.onceItHasWorked = onceItHasWorked;
        api.listen(change -> {
            if (change.after() == null) {
                gone.add(change.before().uid);
            }
        });
    }

    void offer(List<Step> steps) {
        for (Shelf shelf : List.of(
                shelves.restores(),
                shelves.networkPolicies(),
                shelves.accounts(),
                shelves.roles(),
                shelves.jobs(),
                shelves.pods(),
                shelves.claims(),
                shelves.components(),
                shelves.instanceSets())) {
            for (Stored object : shelf.all()) {
                if (gone.contains(object.owner()) && !object.terminating()) {
                    steps.add(new Step.Chore("the garbage collector deletes", object.name, () -> shelf.delete(object)));
                }
            }
        }
        for (Stored claim : shelves.claims().all()) {
            if (claim.at("spec").has("dataSource") && claim.phase().equals("Pending") && !claim.terminating()) {
                steps.add(new Step.Chore(
                        "a snapshot fills",
                        claim.name,
                        () -> ledger.provisioned(shelves.claims().setStatus(claim, BOUND))));
            }
            if (claim.terminating()
                    && claim.hasFinalizer(PROTECTION)
                    && shelves.pods().all().stream()
                            .noneMatch(pod -> pod.claims().contains(claim.name))) {
                steps.add(new Step.Chore(
                        "protection lets go of",
                        claim.name,
                        () -> shelves.claims()
                                .edit(
                                        claim,
                                        json -> json.withObjectProperty("metadata")
                                                .withArrayProperty("finalizers")
                                                .removeIf(finalizer ->
                                                        finalizer.asString().equals(PROTECTION)))));
            }
        }
        for (Stored job : shelves.jobs().all()) {
            if (!started.contains(job.uid)
                    && !job.json.has("status")
                    && !job.at("spec", "suspend").asBoolean(false)
                    && job.at("spec", "parallelism").asInt(1) > 0
                    && mountable(job.claims())
                    && hasItsAccount(job)) {
                steps.add(new Step.Chore("the Job starts:", job.name, () -> start(job)));
            }
        }
        for (Stored pod : shelves.pods().all()) {
            if (done.contains(pod.uid) && pod.phase().equals("Running")) {
                steps.add(new Step.Chore(JOB_ENDS, pod.name, () -> end(pod)));
            }
        }
    }

    private boolean hasItsAccount(Stored job) {
        String account = job.text("spec", "template", "spec", "serviceAccountName");
        return account.isEmpty() || shelves.accounts().find(account).isPresent();
    }

    boolean mountable(List<String> claims) {
        return claims.stream()
                .allMatch(name -> shelves.claims()
                        .find(name)
                        .filter(claim -> !claim.terminating()
                                && (!needsVolumes || claim.phase().equals("Bound")))
                        .isPresent());
    }

    private void start(Stored job) {
        started.add(job.uid);
        ObjectNode labels =
                (ObjectNode) job.at("spec", "template", "metadata", "labels").deepCopy();
        Stored pod = run(
                job,
                job.name + "-" + started.size(),
                labels.put("batch.kubernetes.io/controller-uid", job.uid),
                (ObjectNode) job.at("spec", "template", "spec").deepCopy());
        ledger.jobStarts(pod);
        onceItHasWorked.accept(() -> done.add(pod.uid));
    }

    Stored run(Stored owner, String name, JsonNode labels, ObjectNode spec) {
        return shelves.pods()
                .create(child(Kind.POD, owner, name, labels)
                        .set("spec", spec.put("nodeName", "node"))
                        .set("status", RUNNING));
    }

    private void end(Stored pod) {
        boolean succeeds = !nextJobFails;
        nextJobFails = false;
        ledger.jobEnds(pod, succeeds);
        shelves.pods().setStatus(pod, succeeds && pod.name.startsWith("dp-backup") ? REPORTED : POD_END.get(succeeds));
        shelves.jobs().all().stream()
                .filter(job -> job.uid.equals(pod.owner()))
                .findAny()
                .ifPresent(job -> finish(job, succeeds));
    }

    void finish(Stored job, boolean succeeds) {
        shelves.jobs().setStatus(job, JOB_END.get(succeeds));
    }

    static ObjectNode child(Kind<?> kind, Stored owner, String name, JsonNode labels) {
        ObjectNode object = Json.MAPPER
                .createObjectNode()
                .put("apiVersion", kind.apiVersion())
                .put("kind", kind.name());
        object.putObject("metadata")
                .put("name", name)
                .put("namespace", Flow.NAMESPACE)
                .set("labels", labels)
                .putArray("ownerReferences")
                .addObject()
                .put("apiVersion", owner.text("apiVersion"))
                .put("kind", owner.text("kind"))
                .put("name", owner.name)
                .put("uid", owner.uid)
                .put("controller", true);
        return object;
    }
}
