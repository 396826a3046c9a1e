package dev.rekindle.kube;

import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Counts the calls that pass through it. A watch counts when the API server has ended it. */
public record MeteredChannel(Channel next, MeterRegistry meters) implements Channel {

    @Override
    public Uni<String> send(String method, String path, @Nullable Object body) {
        return next.send(method, path, body)
                .invoke(() -> count(method, "ok"))
                .onFailure()
                .invoke(failure -> count(
                        method,
                        failure instanceof ApiException answer ? Integer.toString(answer.code()) : "unanswered"));
    }

    @Override
    public Uni<Void> stream(String path, Consumer<String> onLine) {
        return next.stream(path, onLine)
                .invoke(() -> meters.counter("rekindle.api.watches").increment());
    }

    private void count(String method, String result) {
        meters.counter("rekindle.api.calls", "method", method, "result", result).increment();
    }
}
