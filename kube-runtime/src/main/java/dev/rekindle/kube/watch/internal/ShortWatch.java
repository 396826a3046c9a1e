package dev.rekindle.kube.watch.internal;

import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Loop;
import dev.rekindle.kube.Query;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/** One watch request, which ends within a minute even if its connection dies in silence. */
public record ShortWatch(Loop loop, KubeApi api, Kind<?> kind, Query query) {
    /** A watch is short, since its end is the only sign of life that a quiet watch is sure to give. */
    private static final Duration LENGTH = Duration.ofSeconds(35);

    /** A connection that outlasts the requested length by this much has died without a reset. */
    private static final Duration SILENCE = Duration.ofSeconds(10);

    /** Hands over each event after the version on the loop, and then completes or fails on the loop. */
    @CheckReturnValue
    public Uni<Void> after(String version, Consumer<JsonNode> onEvent) {
        Uni<Void> silence = Uni.createFrom()
                .emitter(alarm -> alarm.onTermination(
                        loop.schedule(LENGTH.plus(SILENCE), () -> alarm.fail(new TimeoutException()))));
        // Watch events move to the loop as the end of the stream does, so that they are applied before that end.
        Uni<Void> events = api.watch(kind, query, version, LENGTH, event -> loop.soon(() -> onEvent.accept(event)));
        return Uni.combine().any().of(silence, events).emitOn(loop::soon);
    }
}
