package dev.rekindle.kube.watch;

import static dev.rekindle.kube.Async.done;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Backoff;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Loop;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.internal.CrdWatch;
import dev.rekindle.kube.watch.internal.ShortWatch;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Keeps a cache in step with one namespace, or all: list, watch, and start over after any fault. It stands in for
 * fabric8's informer, which stops for good at one object that it cannot decode and at a kind that is not installed.
 */
public final class Reflector {
    private static final Logger LOG = LoggerFactory.getLogger(Reflector.class);
    private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(5));

    private final Loop loop;
    private final KubeApi api;
    private final Cache<?> cache;
    private final Query query;
    private final ShortWatch watch;
    private final CrdWatch crd;
    private final Promise<Void> synced = Promise.promise();

    /** The resource version to resume from. It is empty when a fresh list is needed. */
    private String version = "";

    private int faults;
    private boolean interrupted;
    private boolean stopped;
    private @Nullable Cancellable running;

    public Reflector(Loop loop, KubeApi api, Cache<?> cache, String namespace) {
        this(loop, api, cache, namespace, new CrdWatch(loop, api, cache.spec().kind()));
    }

    Reflector(Loop loop, KubeApi api, Cache<?> cache, String namespace, CrdWatch crd) {
        this.loop = loop;
        this.api = api;
        this.cache = cache;
        this.query = new Query(namespace, cache.spec().labels(), cache.spec().fields());
        this.watch = new ShortWatch(loop, api, cache.spec().kind(), query);
        this.crd = crd;
    }

    /**
     * Completes after the first list, or on learning that the kind is not installed, or is optional and cannot be
     * listed. Call it on the loop.
     */
    public Future<Void> start() {
        resume();
        return synced.future();
    }

    /** Call it on the loop. */
    public void stop() {
        stopped = true;
        crd.stop();
        if (running != null) {
            running.cancel();
        }
    }

    private void resume() {
        if (!stopped) {
            running = (version.isEmpty() ? list() : probeIfInterrupted())
                    .invoke(() -> setInterrupted(false))
                    .chain(() -> watch.after(version, this::apply))
                    .subscribe()
                    .with(ended -> resumeLater(), this::recover);
        }
    }

    /** A quiet watch gives no sign that it has begun, so a small list shows that the API server answers again. */
    private Uni<Void> probeIfInterrupted() {
        return interrupted ? api.serves(cache.spec().kind(), query.namespace()).replaceWithVoid() : done();
    }

    private void setInterrupted(boolean value) {
        interrupted = value;
        cache.setInterrupted(query.namespace(), value);
    }

    private void resumeLater() {
        if (!stopped) {
            loop.schedule(BACKOFF.after(faults), this::resume);
        }
    }

    private Uni<Void> list() {
        Set<ObjectKey> listed = new HashSet<>();
        cache.setListing(query.namespace(), true);
        return api.scan(cache.spec().kind(), query, item -> {
                    listed.add(KubeApi.keyOf(item));
                    cache.put(item, api);
                })
                .invoke(listVersion -> {
                    cache.retain(query.namespace(), listed);
                    cache.setBlind(query.namespace(), false);
                    cache.setListing(query.namespace(), false);
                    cache.listed();
                    version = listVersion;
                    synced.tryComplete();
                })
                .replaceWithVoid();
    }

    private void apply(JsonNode event) {
        JsonNode object = event.path("object");
        String type = event.path("type").asString("");
        if (type.equals("ERROR")) {
            // Usually an expired resource version. The server ends the watch next, and only a list can catch up.
            LOG.debug(
                    "Listing {} again: {}",
                    cache.spec().kind().plural(),
                    object.path("message").asString(""));
            version = "";
            faults++;
            return;
        }
        if (type.equals("DELETED")) {
            cache.remove(KubeApi.keyOf(object));
        } else if (!type.equals("BOOKMARK")) {
            cache.put(object, api);
        }
        version = object.path("metadata").path("resourceVersion").asString("");
        faults = 0;
    }

    private void recover(Throwable failure) {
        boolean absent = ApiException.withCode(404).test(failure);
        if (absent) {
            // The kind is not installed, which is no error. Its features come on when its CRD appears.
            cache.retain(query.namespace(), Set.of());
            synced.tryComplete();
        } else if (!stopped && faults % 12 == 0) {
            LOG.warn(
                    "Cannot watch {}, and will keep trying: {}",
                    cache.spec().kind().plural(),
                    Text.describe(failure));
        }
        if (Watched.optional(cache.spec().kind()) && isRefusal(failure)) {
            version = "";
            cache.retain(query.namespace(), Set.of());
            cache.setBlind(query.namespace(), true);
            synced.tryComplete();
        }
        setInterrupted(!absent && !cache.blind());
        if (ApiException.withCode(404, 410, 504).test(failure)) {
            version = "";
        }
        faults++;
        if (absent && crd.applies() && !stopped) {
            crd.whenInstalled(this::resumeLater);
        } else {
            resumeLater();
        }
    }

    /** A first list can also fail for good without a 403, as when the kind's conversion webhook is down. */
    private boolean isRefusal(Throwable failure) {
        return ApiException.withCode(403).test(failure)
                || (!synced.future().isComplete()
                        && ApiException.withCode(429, 500, 503).test(failure));
    }
}
