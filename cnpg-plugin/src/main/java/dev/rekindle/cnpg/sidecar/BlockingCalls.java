package dev.rekindle.cnpg.sidecar;

import io.smallrye.mutiny.Uni;

/** Lets a worker thread of the sidecar wait for the API server. */
final class BlockingCalls {
    private BlockingCalls() {}

    /** Waits for the call's result, which {@link PodChannel} times out. Never use it on the event loop. */
    static <T> T await(Uni<T> call) {
        return call.await().indefinitely();
    }
}
