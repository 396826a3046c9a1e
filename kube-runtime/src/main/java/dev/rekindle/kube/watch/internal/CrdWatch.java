package dev.rekindle.kube.watch.internal;

import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Backoff;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Loop;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.client.utils.ApiVersionUtil;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Waits for the CRD of a kind that is not installed. It watches that CRD by name, since all the CRDs of a cluster can
 * be tens of megabytes. The reflectors of all namespaces share the watch. Call every method on the loop.
 */
public final class CrdWatch {
    private static final Logger LOG = LoggerFactory.getLogger(CrdWatch.class);
    private static final Kind<GenericKubernetesResource> CRD = new Kind<>(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "customresourcedefinitions",
            false,
            GenericKubernetesResource.class);
    private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(5));

    /** How often an absent kind is looked for by an operator whose role does not let it watch CRDs. */
    private static final Duration WITHOUT_PERMISSION = Duration.ofSeconds(30);

    private final Loop loop;
    private final KubeApi api;
    private final Query query;
    private final Kind<?> kind;
    private final String name;
    private final ShortWatch watch;
    private final List<Runnable> waiting = new ArrayList<>();

    /** The resource version to resume from. It is empty when the CRD must be listed first. */
    private String version = "";

    private int faults;
    private boolean refusalLogged;

    /** The watch that is under way, or the timer that comes after it. */
    private Cancellable pending = () -> {};

    public CrdWatch(Loop loop, KubeApi api, Kind<?> kind) {
        this.loop = loop;
        this.kind = kind;
        this.name = kind.plural() + "." + ApiVersionUtil.trimGroupOrNull(kind.apiVersion());
        this.api = api;
        this.query = new Query("", "", "metadata.name=" + name);
        this.watch = new ShortWatch(loop, api, CRD, query);
    }

    /** Whether a CRD defines the kind. A 404 for a built-in kind is a passing fault, as from a proxy. */
    public boolean applies() {
        return kind.apiVersion().contains(".")
                && (CustomResource.class.isAssignableFrom(kind.type())
                        || GenericKubernetesResource.class.isAssignableFrom(kind.type()));
    }

    /** Runs the task once, when the kind is worth listing again. */
    public void whenInstalled(Runnable task) {
        waiting.add(task);
        if (waiting.size() == 1) {
            version = "";
            resume();
        }
    }

    /** Ends the watch, and drops the tasks that wait. */
    public void stop() {
        waiting.clear();
        pending.cancel();
    }

    private void resume() {
        pending = version.isEmpty() ? list() : watch();
    }

    /** A watch could also begin without a list, but Kubernetes 1.34 refuses that on an older etcd. */
    private Cancellable list() {
        List<JsonNode> found = new ArrayList<>();
        return api.scan(CRD, query, found::add)
                .emitOn(loop::soon)
                .subscribe()
                .with(
                        listVersion -> {
                            version = listVersion;
                            later(
                                    Duration.ZERO,
                                    found.stream().anyMatch(this::servesTheKind) ? this::release : this::resume);
                        },
                        this::recover);
    }

    private Cancellable watch() {
        return watch.after(version, this::apply)
                .subscribe()
                .with(ended -> later(BACKOFF.after(faults), this::resume), this::recover);
    }

    private void apply(JsonNode event) {
        String type = event.path("type").asString("");
        if (type.equals("ERROR")) {
            version = "";
            faults++;
            return;
        }
        version = event.at("/object/metadata/resourceVersion").asString("");
        faults = 0;
        if (!type.equals("DELETED") && servesTheKind(event.path("object"))) {
            release();
        }
    }

    private boolean servesTheKind(JsonNode crd) {
        String wanted = ApiVersionUtil.trimVersion(kind.apiVersion());
        boolean established = crd.at("/status/conditions")
                .valueStream()
                .anyMatch(condition -> condition.path("type").asString("").equals("Established")
                        && condition.path("status").asString("").equals("True"));
        return established
                && crd.at("/spec/versions")
                        .valueStream()
                        .anyMatch(offered -> offered.path("name").asString("").equals(wanted)
                                && offered.path("served").asBoolean(false));
    }

    private void recover(Throwable failure) {
        if (ApiException.withCode(403, 404).test(failure)) {
            logRefusalOnce(failure);
            later(WITHOUT_PERMISSION, this::release);
            return;
        }
        LOG.debug("Cannot watch the CRD {}, and will keep trying: {}", name, Text.describe(failure));
        version = "";
        later(BACKOFF.after(++faults), this::resume);
    }

    private void logRefusalOnce(Throwable failure) {
        if (!refusalLogged) {
            refusalLogged = true;
            LOG.info(
                    "{} is not installed, and will be looked for every {} s. Grant list and watch on customresourcedefinitions to have it noticed at once: {}",
                    name,
                    WITHOUT_PERMISSION.toSeconds(),
                    Text.describe(failure));
        }
    }

    private void later(Duration delay, Runnable task) {
        pending = loop.schedule(delay, task)::run;
    }

    private void release() {
        List<Runnable> tasks = List.copyOf(waiting);
        stop();
        tasks.forEach(Runnable::run);
    }
}
