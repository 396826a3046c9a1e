package dev.rekindle.kube.watch;

import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Channel;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Loop;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Watches of a kind that the API server does not serve, in two namespaces and in played time. */
class AbsentKindTest implements Channel, Loop {
    private record Timer(Duration due, Runnable task) {}

    private final List<Timer> timers = new ArrayList<>();
    private final List<Consumer<String>> crdWatches = new ArrayList<>();
    private Duration now = Duration.ZERO;
    private int lists;
    private int crdWatchStatus = 200;
    private boolean installed;
    private Watches watches;

    @Test
    void anAbsentKindIsListedOnceInEachNamespaceAndThenLeftAlone() {
        watch(Kind.CLUSTER);
        play(Duration.ofHours(1));

        assertThat(lists).isEqualTo(2);
        assertThat(crdWatches).hasSize(1);
    }

    @Test
    void theKindComesOnWhenItsCrdIsEstablishedAndServesOurVersion() {
        watch(Kind.CLUSTER);
        play(Duration.ofMinutes(10));
        announce("v1", false);
        announce("v1alpha1", true);
        assertThat(lists).isEqualTo(2);

        installed = true;
        announce("v1", true);
        assertThat(watches.cache(Kind.CLUSTER).keys()).hasSize(2);
        assertThat(crdWatches).isEmpty();
    }

    @Test
    void withoutThePermissionToWatchCrdsTheKindStillComesOn() {
        crdWatchStatus = 403;
        watch(Kind.CLUSTER);
        play(Duration.ofMinutes(10));
        assertThat(lists).isBetween(30, 42);

        installed = true;
        play(Duration.ofSeconds(35));
        assertThat(watches.cache(Kind.CLUSTER).keys()).hasSize(2);
    }

    @Test
    void theWatchOfTheCrdOutlastsAnOutage() {
        crdWatchStatus = 503;
        watch(Kind.CLUSTER);
        play(Duration.ofMinutes(10));
        crdWatchStatus = 200;
        play(Duration.ofSeconds(5));

        installed = true;
        announce("v1", true);
        assertThat(watches.cache(Kind.CLUSTER).keys()).hasSize(2);
    }

    @Test
    void aBuiltInKindRecoversFromA404ThoughNoCrdAppears() {
        watch(Kind.STORAGE_CLASS);
        play(Duration.ofMinutes(1));

        installed = true;
        play(Duration.ofSeconds(5));
        assertThat(watches.cache(Kind.STORAGE_CLASS).keys()).hasSize(1);
    }

    @Test
    void stoppingEndsTheWatchOfTheCrd() {
        watch(Kind.CLUSTER);
        play(Duration.ofMinutes(1));
        assertThat(crdWatches).hasSize(1);

        watches.stop();
        play(Duration.ofMinutes(1));
        assertThat(crdWatches).isEmpty();
    }

    private void watch(Kind<?> kind) {
        watches = new Watches(new KubeApi(this), Set.of("a", "b"), List.of(WatchSpec.whole(kind)));
        assertThat(watches.startOn(this).succeeded()).isTrue();
    }

    private void announce(String version, boolean established) {
        String event = """
                {"type": "MODIFIED", "object": {"spec": {"versions": [{"name": "%s", "served": true}]},
                 "status": {"conditions": [{"type": "Established", "status": "%s"}]}}}
                """.formatted(version, established ? "True" : "False");
        List.copyOf(crdWatches).forEach(watch -> watch.accept(event));
        play(Duration.ofSeconds(1));
    }

    private void play(Duration time) {
        Duration end = now.plus(time);
        for (Optional<Timer> next = dueBy(end); next.isPresent(); next = dueBy(end)) {
            timers.remove(next.get());
            now = next.get().due();
            next.get().task().run();
        }
        now = end;
    }

    private Optional<Timer> dueBy(Duration end) {
        return timers.stream().filter(timer -> timer.due().compareTo(end) <= 0).min(comparing(Timer::due));
    }

    @Override
    public Runnable schedule(Duration delay, Runnable task) {
        Timer timer = new Timer(now.plus(delay), task);
        timers.add(timer);
        return () -> timers.remove(timer);
    }

    @Override
    public Uni<String> send(String method, String path, Object body) {
        if (path.contains("customresourcedefinitions")) {
            return Uni.createFrom().item("{\"metadata\": {\"resourceVersion\": \"1\"}, \"items\": []}");
        }
        lists++;
        String page = """
                {"metadata": {"resourceVersion": "1"}, "items": [{"metadata": {"namespace": "%s", "name": "one"}}]}
                """.formatted(path.contains("/namespaces/a/") ? "a" : "b");
        return installed
                ? Uni.createFrom().item(page)
                : Uni.createFrom().failure(ApiException.answering(method, path, 404, "{}"));
    }

    @Override
    public Uni<Void> stream(String path, Consumer<String> onLine) {
        if (!path.contains("customresourcedefinitions")) {
            return Uni.createFrom().nothing();
        }
        if (crdWatchStatus != 200) {
            return Uni.createFrom().failure(ApiException.answering("WATCH", path, crdWatchStatus, "{}"));
        }
        return Uni.createFrom().emitter(end -> {
            crdWatches.add(onLine);
            end.onTermination(() -> crdWatches.remove(onLine));
            schedule(Duration.ofSeconds(35), () -> end.complete(null));
        });
    }
}
