package dev.rekindle.kube;

import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ThrottleTest {
    private final List<String> sent = new ArrayList<>();
    private final Map<Duration, Runnable> timers = new HashMap<>();

    /** Each path is the answer's code and its Retry-After. */
    private final Throttle throttle = new Throttle(
            new Channel() {
                @Override
                public Uni<String> send(String method, String path, Object body) {
                    sent.add(path);
                    String[] answer = path.split(" ", 2);
                    return Uni.createFrom()
                            .failure(ApiException.answering(method, path, Integer.parseInt(answer[0]), "")
                                    .retryAfter(answer[1]));
                }

                @Override
                public Uni<Void> stream(String path, Consumer<String> onLine) {
                    return send("WATCH", path, null).replaceWithVoid();
                }
            },
            (delay, task) -> {
                timers.put(delay, task);
                return () -> {};
            });

    private Cancellable call(String path) {
        return throttle.send("GET", path, null).subscribe().with(answer -> {}, failure -> {});
    }

    @ParameterizedTest
    @CsvSource({"429 7, 7", "429 86400, 30", "429 tomorrow, 1"})
    void nothingIsSentUntilTheTimeThatWasAskedForHasPassed(String refusal, int seconds) {
        call(refusal);
        call("404 of a caller that leaves").cancel();
        call("404 read");
        throttle.stream("404 watch", line -> {}).subscribe().with(ended -> {}, failure -> {});
        assertThat(sent).containsExactly(refusal);

        timers.get(Duration.ofSeconds(seconds)).run();
        assertThat(sent).containsExactlyInAnyOrder(refusal, "404 read", "404 watch");
    }

    @Test
    void anotherErrorAndOneKindThatCannotBeListedHoldNothingBack() {
        call("500 1");
        call("429 of a list?&limit=250");
        throttle.stream("429 of a watch", line -> {}).subscribe().with(ended -> {}, failure -> {});
        call("409 1");
        assertThat(sent).hasSize(4);
    }
}
