package dev.rekindle.cnpg.sidecar;

import com.google.protobuf.Message;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;

/** Runs the sidecar's blocking work off the event loop, each call on a thread of its own. */
record WorkerThreads(ExecutorService executor) {
    /** Blocking work that ends in a gRPC answer. */
    interface Work {
        Message run() throws IOException, InterruptedException;
    }

    /** Starts the work at each subscription. Cancelling interrupts the work, which kills its child processes. */
    @CheckReturnValue
    Uni<Message> run(Work work) {
        return Uni.createFrom().emitter(result -> {
            AtomicBoolean ended = new AtomicBoolean();
            Future<?> running = executor.submit(() -> {
                try {
                    Message answer = work.run();
                    ended.set(true);
                    result.complete(answer);
                } catch (IOException | InterruptedException | RuntimeException | Error failure) {
                    ended.set(true);
                    result.fail(failure);
                }
            });
            result.onTermination(() -> running.cancel(!ended.get()));
        });
    }
}
