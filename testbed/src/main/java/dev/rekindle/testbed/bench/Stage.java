package dev.rekindle.testbed.bench;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.Transport;
import dev.rekindle.testbed.Definitions;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.TestbedException;
import dev.rekindle.testbed.bench.Moments.Moment;
import dev.rekindle.testbed.cluster.TestCluster;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The benchmark's own API server, with a client that creates Restores and marks each Job as succeeded as soon as it
 * appears.
 */
final class Stage implements AutoCloseable {
    private static final int AT_ONCE = 16;
    static final Duration PATIENCE = Duration.ofMinutes(30);
    private static final JsonNode OBJECTS = Json.readYaml(Resources.text(Stage.class, "objects.yaml"), JsonNode.class);

    /** Milliseconds from sending a Restore to hearing of its Job, and to hearing that the Job may run. */
    record Latency(double created, double released) {}

    private final TestCluster cluster = TestCluster.start(TestCluster.Form.API);
    private final KubernetesClient client = Space.connect(Kubeconfigs.from(cluster.kubeconfig()));
    private final Vertx vertx = Vertx.vertx();
    private final Transport transport =
            new Transport(vertx, Kubeconfigs.from(cluster.kubeconfig()), Duration.ofMinutes(2));
    private final KubeApi api = new KubeApi(transport);
    private final Kind<?> restores;
    private final Optional<String> repository;
    private final Moments moments = new Moments();
    private final Map<String, JsonNode> samples = new ConcurrentHashMap<>();
    private final AtomicInteger named = new AtomicInteger();

    /** If a repository is given, the Backups name it. */
    Stage(Kind<?> restores, List<String> definitions, Optional<String> repository) {
        this.restores = restores;
        this.repository = repository;
        Definitions.installMissing(client, definitions);
        Space anywhere = new Space(client, "default");
        anywhere.apply(OBJECTS.path("actionSet").toString());
        repository.ifPresent(name -> List.of("provider", "repository")
                .forEach(template -> anywhere.apply(object(template, "", name).toString())));
        anywhere.setStatus(Kind.ACTION_SET, "physical", "{phase: Available, observedGeneration: 1}");
        follow(Kind.JOB, this::play);
        follow(restores, this::note);
        follow(Kind.CLAIM, claim -> samples.putIfAbsent("claim", claim));
    }

    void abandon(Throwable cause) {
        moments.abandon(cause);
    }

    Path kubeconfig() {
        return cluster.kubeconfig();
    }

    /**
     * Watches a kind. The API server ends a watch that falls behind, so the watch resumes from the last version that it
     * saw.
     */
    void follow(Kind<?> kind, Consumer<JsonNode> onObject) {
        AtomicReference<String> version = new AtomicReference<>(
                api.scan(kind, Query.in(""), onObject).await().atMost(PATIENCE));
        Uni.createFrom()
                .deferred(() -> api.watch(kind, Query.in(""), requireNonNull(version.get()), PATIENCE, event -> {
                    if (event.path("type").asString().equals("ERROR")) {
                        throw new TestbedException("The benchmark has missed events: " + event);
                    }
                    version.set(event.at("/object/metadata/resourceVersion").asString());
                    if (!event.path("type").asString().equals("BOOKMARK")) {
                        onObject.accept(event.path("object"));
                    }
                }))
                .replaceWith(true)
                .repeat()
                .indefinitely()
                .subscribe()
                .with(again -> {}, moments::abandon);
    }

    /** A Job is known by its claim, which has the Restore's name. The Jobs that take a Backup are left running. */
    private void play(JsonNode job) {
        if (KubeApi.keyOf(job).name().startsWith("dp-")) {
            return;
        }
        String restore = (job.at("/metadata/labels").has(Labels.BACKUP_UID)
                        ? job.at("/metadata/uid")
                        : job.findPath("claimName"))
                .asString("");
        moments.mark(restore, Moment.JOB_CREATED);
        if (!job.at("/spec/suspend").asBoolean(false) && moments.mark(restore, Moment.JOB_RELEASED)) {
            samples.putIfAbsent("job", job);
            succeed(job).subscribe().with(played -> {}, moments::abandon);
        }
    }

    private Uni<String> succeed(JsonNode job) {
        String at = job.at("/metadata/creationTimestamp").asString();
        return transport.send(
                "PATCH",
                path(Kind.JOB, KubeApi.keyOf(job).namespace()) + "/"
                        + KubeApi.keyOf(job).name() + "/status",
                Map.of(
                        "status",
                        Map.of(
                                "startTime",
                                at,
                                "completionTime",
                                at,
                                "succeeded",
                                1,
                                "conditions",
                                Stream.of("SuccessCriteriaMet", "Complete")
                                        .map(type -> Map.of("type", type, "status", "True"))
                                        .toList())));
    }

    private void note(JsonNode restore) {
        String name = KubeApi.keyOf(restore).name();
        String phase = restore.at("/status/phase").asString("");
        samples.putIfAbsent(phase, restore);
        if (phase.equals("Failed")) {
            moments.abandon(new TestbedException("A Restore failed: " + restore.path("status")));
        } else if (phase.equals("Completed")) {
            moments.mark(name, Moment.COMPLETED);
            if (!restore.at("/metadata/finalizers").toString().contains(Labels.FINALIZER)) {
                moments.mark(name, Moment.CLEANED_UP);
            }
        }
    }

    private static String path(Kind<?> kind, String namespace) {
        return "%s/%s/namespaces/%s/%s"
                .formatted(
                        kind.apiVersion().contains("/") ? "apis" : "api", kind.apiVersion(), namespace, kind.plural());
    }

    private Uni<ObjectNode> write(String method, String path, JsonNode object) {
        return transport.send(method, path, object).map(answer -> Json.read(answer, ObjectNode.class));
    }

    private static ObjectNode object(String template, String namespace, String name) {
        return Json.read(
                OBJECTS.path(template)
                        .toString()
                        .replace("%{namespace}", namespace)
                        .replace("%{name}", name),
                ObjectNode.class);
    }

    private Uni<ObjectNode> setStatus(Kind<?> kind, ObjectNode object, JsonNode status) {
        ObjectKey key = KubeApi.keyOf(object);
        return write("PUT", path(kind, key.namespace()) + "/" + key.name() + "/status", object.set("status", status));
    }

    private Uni<ObjectNode> backUp(String namespace, String name) {
        ObjectNode backup = object("backup", namespace, name);
        repository.ifPresent(repo -> backup.withObjectProperty("status").put("backupRepoName", repo));
        return write("POST", path(Kind.BACKUP, namespace), backup)
                .chain(created -> setStatus(Kind.BACKUP, created, backup.path("status")));
    }

    private Uni<ObjectNode> request(String namespace, String name) {
        return write(
                "POST",
                path(restores, namespace),
                object("restore", namespace, name).put("apiVersion", restores.apiVersion()));
    }

    /** Does the work {@code count} times, each time with a new name, and returns the names. */
    private List<String> times(int count, Function<String, Uni<?>> work) {
        List<String> names = Stream.generate(() -> "n" + named.incrementAndGet())
                .limit(count)
                .toList();
        Multi.createFrom()
                .iterable(names)
                .onItem()
                .transformToUni(work::apply)
                .merge(AT_ONCE)
                .onItem()
                .ignoreAsUni()
                .await()
                .atMost(PATIENCE);
        return names;
    }

    /** Creates a namespace with a Backup to restore. */
    String namespace() {
        String namespace = Space.create(client, "bench").name();
        backUp(namespace, "nightly").await().atMost(PATIENCE);
        return namespace;
    }

    /** Creates Backups that no Restore refers to. */
    void backups(String namespace, int count) {
        times(count, name -> backUp(namespace, name));
    }

    /** Creates Pods that no Restore refers to. */
    void pods(String namespace, int count) {
        times(count, name -> write("POST", path(Kind.POD, namespace), object("pod", namespace, name)));
    }

    Space space(String namespace) {
        return new Space(client, namespace);
    }

    /** Restores so many claims, one after another, and waits for the clean-up. */
    void serial(String namespace, int claims) {
        moments.last(
                times(1, name -> {
                    ObjectNode restore = object("serial", namespace, name);
                    restore.findParent("replicas").put("replicas", claims);
                    return write("POST", path(restores, namespace), restore);
                }),
                Moment.CLEANED_UP);
    }

    long events() {
        JsonNode page = Json.MAPPER.readTree(
                transport.send("GET", "api/v1/events?limit=1", null).await().atMost(PATIENCE));
        return page.path("items").size()
                + page.at("/metadata/remainingItemCount").asLong(0);
    }

    /** Waits for the last Event, so that the Events of one flood do not slow the next flood. */
    private void awaitLastEvent() {
        AtomicLong before = new AtomicLong(-1);
        Awaitility.await("the last Event")
                .pollInterval(Duration.ofSeconds(1))
                .atMost(PATIENCE)
                .until(this::events, now -> before.getAndSet(now) == now);
    }

    /**
     * Returns the seconds from the first Restore's creation to the last Restore's completion, once all have been
     * cleaned up.
     */
    double flood(String namespace, int count, Runnable meanwhile) {
        long began = System.nanoTime();
        List<String> names = times(count, name -> request(namespace, name));
        meanwhile.run();
        moments.last(names, Moment.CLEANED_UP);
        awaitLastEvent();
        return (moments.last(names, Moment.COMPLETED) - began) / 1e9;
    }

    Latency single(String namespace) {
        long began = System.nanoTime();
        List<String> name = times(1, one -> request(namespace, one));
        moments.last(name, Moment.CLEANED_UP);
        return new Latency(
                (moments.last(name, Moment.JOB_CREATED) - began) / 1e6,
                (moments.last(name, Moment.JOB_RELEASED) - began) / 1e6);
    }

    /**
     * Returns the seconds that a restore's essential writes take alone, with the bodies that the operator sent. No
     * operator may be running.
     */
    double baseline(int count) {
        String namespace = namespace();
        long began = System.nanoTime();
        List<String> names = times(count, name -> {
            // The mark keeps the watch from completing this Job too.
            moments.mark(name, Moment.JOB_RELEASED);
            return request(namespace, name)
                    .chain(restore ->
                            setStatus(restores, restore, sample("Running").path("status")))
                    .call(() -> write("POST", path(Kind.CLAIM, namespace), copy("claim", name)))
                    .call(() -> write("POST", path(Kind.JOB, namespace), copy("job", name))
                            .chain(this::succeed))
                    .chain(restore ->
                            setStatus(restores, restore, sample("Completed").path("status")));
        });
        return (moments.last(names, Moment.COMPLETED) - began) / 1e9;
    }

    private JsonNode sample(String what) {
        return requireNonNull(samples.get(what), "the operator has to run first");
    }

    private ObjectNode copy(String what, String name) {
        ObjectNode copy = (ObjectNode) sample(what).deepCopy();
        copy.without("status")
                .withObjectProperty("metadata")
                .retain("labels", "annotations")
                .put("name", name);
        if (what.equals("job")) {
            copy.withObjectProperty("spec").remove("selector");
            copy.withObject("/spec/template/metadata").remove("labels");
            copy.findParent("claimName").put("claimName", name);
        }
        return copy;
    }

    @Override
    public void close() {
        transport.close();
        vertx.close().await();
        client.close();
        cluster.close();
    }
}
