package dev.rekindle.kube.connection.internal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.fabric8.kubernetes.client.OAuthTokenProvider;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/**
 * Holds a credential, and renews it when it is due or has been rejected. Callers that need a renewal at the same time
 * share one. No method blocks, and all are safe from any thread.
 */
public final class Credentials {
    /** These are not Vert.x's workers, because a login in a browser can take longer than Vert.x lets a worker block. */
    private static final Executor RENEWERS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "credential-renewal");
        thread.setDaemon(true);
        return thread;
    });

    /** Gives the credential that follows the previous one. It is never called on an event loop, so it may block. */
    @FunctionalInterface
    public interface Source {
        CompletionStage<Credential> renew(Credential previous);
    }

    /** Carries the credentials in fabric8's configuration, so that every connection that is made from it shares them. */
    public interface Provider extends OAuthTokenProvider {
        Credentials credentials();
    }

    private final Source source;
    private volatile Credential latest;
    private CompletableFuture<Credential> renewal;

    public Credentials(Credential first, Source source) {
        this.source = source;
        this.latest = first;
        this.renewal = completedFuture(first);
    }

    /** The credential that was obtained last, which may be due for renewal. */
    public Credential latest() {
        return latest;
    }

    /** Gives the credential to use now. If a renewal fails, the next call tries again. */
    public CompletableFuture<Credential> current() {
        Credential held = latest;
        return Instant.now().isBefore(held.renewAt()) ? completedFuture(held) : replace(held);
    }

    /** Renews the credential, unless that has happened since the caller got it. Cancelling affects no other caller. */
    public synchronized CompletableFuture<Credential> replace(Credential stale) {
        if (!stale.equals(latest)) {
            return completedFuture(latest);
        }
        if (renewal.isDone()) {
            renewal = completedFuture(stale)
                    .thenComposeAsync(source::renew, RENEWERS)
                    .thenApply(fresh -> latest = fresh);
        }
        return renewal.copy();
    }
}
