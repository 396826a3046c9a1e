package dev.rekindle.kube.watch;

import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.kube.Channel;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Loop;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class ReflectorTest {
    private record Timer(Duration due, Runnable task) {}

    private final List<Timer> timers = new ArrayList<>();
    private final List<Duration> watchesBegun = new ArrayList<>();
    private Duration now = Duration.ZERO;

    @Test
    void aWatchThatFallsSilentIsReplacedWithinAMinute() {
        KubeApi api = new KubeApi(new Channel() {
            @Override
            public Uni<String> send(String method, String path, Object body) {
                return Uni.createFrom().item("{\"metadata\": {\"resourceVersion\": \"1\"}}");
            }

            @Override
            public Uni<Void> stream(String path, Consumer<String> onLine) {
                watchesBegun.add(now);
                return Uni.createFrom().nothing();
            }
        });
        Loop played = (delay, task) -> {
            Timer timer = new Timer(now.plus(delay), task);
            timers.add(timer);
            return () -> timers.remove(timer);
        };

        new Reflector(played, api, new Cache<>(WatchSpec.whole(Kind.POD)), "").start();
        while (watchesBegun.size() < 2) {
            Timer next = Collections.min(timers, comparing(Timer::due));
            timers.remove(next);
            now = next.due();
            next.task().run();
        }

        assertThat(watchesBegun.get(1)).isLessThan(Duration.ofMinutes(1));
    }

    @Test
    void aCacheIsNotWholeWhileAListFillsIt() {
        CompletableFuture<String> page = new CompletableFuture<>();
        KubeApi api = new KubeApi(new Channel() {
            @Override
            public Uni<String> send(String method, String path, Object body) {
                return Uni.createFrom().completionStage(page);
            }

            @Override
            public Uni<Void> stream(String path, Consumer<String> onLine) {
                return Uni.createFrom().nothing();
            }
        });
        Cache<?> cache = new Cache<>(WatchSpec.whole(Kind.BACKUP));
        new Reflector((delay, task) -> () -> {}, api, cache, "").start();
        assertThat(cache.isWholeIn("shop")).isFalse();

        page.complete(
                "{\"metadata\": {\"resourceVersion\": \"1\"}, \"items\": [{\"metadata\": {\"namespace\": \"odd\", \"name\": \"b\"}, \"spec\": 1}]}");
        assertThat(cache.isWholeIn("shop")).isTrue();
        assertThat(cache.isWholeIn("odd")).isFalse();
    }
}
