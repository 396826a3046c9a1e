package dev.rekindle.kube.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WorkQueueTest {
    private record Timer(Duration due, Runnable task) {}

    private final List<Timer> timers = new ArrayList<>();
    private final List<String> started = new ArrayList<>();
    private final Map<String, UniEmitter<? super Next>> underWay = new HashMap<>();
    private final Set<String> canWait = new HashSet<>();
    private Duration now = Duration.ZERO;

    private final WorkQueue<String> queue = new WorkQueue<>(
            key -> Uni.createFrom().emitter(pass -> {
                started.add(key);
                assertThat(underWay.put(key, pass))
                        .as("a second pass for one key")
                        .isNull();
            }),
            key -> key.replaceFirst("[^/]*$", ""),
            canWait::contains,
            (delay, task) -> {
                Timer timer = new Timer(now.plus(delay), task);
                timers.add(timer);
                return () -> timers.remove(timer);
            },
            2);

    private void advance(Duration time) {
        now = now.plus(time);
        for (Optional<Timer> due = nextDue(); due.isPresent(); due = nextDue()) {
            timers.remove(due.get());
            due.get().task().run();
        }
    }

    private Optional<Timer> nextDue() {
        return timers.stream().filter(timer -> timer.due().compareTo(now) <= 0).findFirst();
    }

    private void add(String... keys) {
        Stream.of(keys).forEach(queue::add);
        advance(Duration.ZERO);
    }

    private void finish(String key, Next next) {
        underWay.remove(key).complete(next);
        advance(Duration.ZERO);
    }

    @Test
    void duplicatesAreMergedAndAKeyAddedDuringItsPassGetsExactlyOneMore() {
        add("a", "a", "a");
        add("a", "a");
        assertThat(started).containsExactly("a");

        finish("a", Next.ON_CHANGE);
        finish("a", Next.ON_CHANGE);
        assertThat(started).containsExactly("a", "a");
    }

    @Test
    void aFloodInOneGroupHoldsAnotherUpForOneTurnAtMost() {
        add(IntStream.range(0, 1000).mapToObj(n -> "flood/" + n).toArray(String[]::new));
        add("calm/one");

        finish("flood/0", Next.ON_CHANGE);
        finish("flood/1", Next.ON_CHANGE);

        assertThat(started).containsExactly("flood/0", "flood/1", "flood/2", "calm/one");
    }

    @Test
    void thoseThatCanWaitLetOthersGoFirstButAreNotStarved() {
        canWait.addAll(List.of("finished", "finished too", "replaced"));
        Stream.of("finished", "finished too", "replaced").forEach(queue::add);
        canWait.remove("replaced");
        queue.add("replaced");
        add(IntStream.range(0, 100).mapToObj(Integer::toString).toArray(String[]::new));
        while (!underWay.isEmpty()) {
            finish(underWay.keySet().iterator().next(), Next.ON_CHANGE);
        }

        assertThat(started).startsWith("replaced", "0").doesNotHaveDuplicates();
        assertThat(started.indexOf("finished")).isEqualTo(WorkQueue.LOW_PRIORITY_SHARE - 1);
        assertThat(started.indexOf("finished too")).isEqualTo(2 * WorkQueue.LOW_PRIORITY_SHARE - 1);
    }

    @Test
    void noKeyIsLostHoweverManyWait() {
        List<String> keys = IntStream.range(0, 5000).mapToObj(Integer::toString).toList();
        add(keys.toArray(String[]::new));
        while (!underWay.isEmpty()) {
            assertThat(underWay).hasSizeLessThanOrEqualTo(2);
            finish(underWay.keySet().iterator().next(), Next.ON_CHANGE);
        }
        assertThat(started).isEqualTo(keys);
    }

    @Test
    void aFailingKeyBacksOffWithoutEndAndHoldsUpNoOther() {
        add("bad");
        for (int failures = 0; failures < 200; failures++) {
            underWay.remove("bad").fail(new IllegalStateException());
            add("good");
            finish("good", Next.ON_CHANGE);
            advance(WorkQueue.RETRY.after(failures).minusMillis(1));
            assertThat(underWay).isEmpty();
            advance(Duration.ofMillis(1));
            assertThat(underWay).containsOnlyKeys("bad");
        }
        assertThat(WorkQueue.RETRY.after(199)).isEqualTo(Duration.ofSeconds(15));
    }

    @Test
    void aChangeCutsAWaitShortAndCallsItsTimerOff() {
        add("a");
        finish("a", new Next.After(Duration.ofHours(1)));
        add("a");
        finish("a", Next.ON_CHANGE);
        advance(Duration.ofHours(2));
        assertThat(started).containsExactly("a", "a");
    }
}
