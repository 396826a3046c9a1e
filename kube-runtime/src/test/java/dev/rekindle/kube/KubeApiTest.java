package dev.rekindle.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.kube.model.Meta;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class KubeApiTest {
    private final Queue<UniEmitter<? super String>> unanswered = new ArrayDeque<>();
    private final KubeApi api = new KubeApi(new Channel() {
        @Override
        public Uni<String> send(String method, String path, Object body) {
            return Uni.createFrom().<String>emitter(unanswered::add);
        }

        @Override
        public Uni<Void> stream(String path, Consumer<String> onLine) {
            return Uni.createFrom().nothing();
        }
    });

    private CompletableFuture<List<String>> listPods() {
        return api.list(Kind.POD, Query.in("shop"))
                .map(pods -> pods.stream().map(Meta::name).toList())
                .subscribeAsCompletionStage();
    }

    private void answer(String pod, String nextPage) {
        assertThat(unanswered).hasSize(1);
        unanswered.remove().complete("""
                {"metadata": {"continue": "%s"}, "items": [{"metadata": {"name": "%s"}}]}""".formatted(nextPage, pod));
    }

    @Test
    void thoseWhoAskDuringAnyPageOfAListShareTheWholeNextList() {
        var first = listPods();
        var duringPageOne = listPods();
        answer("old-a", "more");
        var duringPageTwo = listPods();
        answer("old-b", "");
        answer("new-a", "more");
        answer("new-b", "");

        assertThat(first).isCompletedWithValue(List.of("old-a", "old-b"));
        assertThat(duringPageOne).isCompletedWithValue(List.of("new-a", "new-b"));
        assertThat(duringPageTwo).isCompletedWithValue(List.of("new-a", "new-b"));
        assertThat(unanswered).isEmpty();
    }

    @Test
    void aListThatBreaksOffIsNoShorterList() {
        var pods = listPods();
        answer("a", "more");
        unanswered.remove().fail(ApiException.answering("GET", "pods", 410, "expired"));

        assertThat(pods).isCompletedExceptionally();
    }
}
