package dev.rekindle.kube.control;

import static dev.rekindle.kube.Async.just;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.kube.Channel;
import dev.rekindle.kube.KubeApi;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.ObjectReferenceBuilder;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EventQueueTest {
    private final List<String> sent = new ArrayList<>();
    private final CompletableFuture<String> firstAnswer = new CompletableFuture<>();
    private final EventQueue queue = new EventQueue(new KubeApi(new Channel() {
        @Override
        public Uni<String> send(String method, String path, Object body) {
            sent.add(((Event) body).getMessage());
            return sent.size() == 1 ? Uni.createFrom().completionStage(firstAnswer) : just("{}");
        }

        @Override
        public Uni<Void> stream(String path, Consumer<String> onLine) {
            throw new UnsupportedOperationException();
        }
    }));

    private void add(String type, String message) {
        queue.add(new Events.Notice(
                new ObjectReferenceBuilder().withNamespace("shop").withName("r").build(),
                type,
                "Reason",
                message,
                Instant.EPOCH));
    }

    @Test
    void oneGoesAtATimeAWarningGoesFirstAndAFailureStopsNoOther() {
        add("Normal", "first");
        add("Normal", "second");
        add("Warning", "urgent");
        assertThat(sent).containsExactly("first");

        firstAnswer.completeExceptionally(new TimeoutException());
        add("Normal", "after a rest");
        assertThat(sent).containsExactly("first", "urgent", "second", "after a rest");
    }

    @Test
    void aFloodDropsItsOldestAndNoWarning() {
        add("Normal", "first");
        add("Warning", "urgent");
        IntStream.rangeClosed(0, EventQueue.MOST_WAITING).forEach(number -> add("Normal", "number " + number));

        firstAnswer.complete("{}");
        assertThat(sent).hasSize(EventQueue.MOST_WAITING + 2).startsWith("first", "urgent", "number 1");
    }
}
