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

    private CompletableFuture<List<String>> listPodsMounting(String... claims) {
        return api.listPodsMounting("shop", List.of(claims))
                .map(pods -> pods.stream().map(Meta::name).toList())
                .subscribeAsCompletionStage();
    }

    @Test
    void thoseWhoShareAListOfPodsEachGetThePodsOfTheirOwnClaims() {
        listPods();
        var ofWal = listPodsMounting("wal-0");
        var ofData = listPodsMounting("data-0", "data-1");
        var ofAnother = listPodsMounting("data-2");
        answer("earlier", "");
        unanswered.remove().complete("""
                {"metadata": {}, "items": [
                  {"metadata": {"name": "db-0"}, "spec": {"volumes": [
                    {"persistentVolumeClaim": {"claimName": "data-0"}},
                    {"persistentVolumeClaim": {"claimName": "wal-0"}}]}},
                  {"metadata": {"name": "db-1"}, "spec": {"volumes": [
                    {"persistentVolumeClaim": {"claimName": "data-1"}}]}},
                  {"metadata": {"name": "web"}, "spec": {}}]}""");

        assertThat(ofWal).isCompletedWithValue(List.of("db-0"));
        assertThat(ofData).isCompletedWithValue(List.of("db-0", "db-1"));
        assertThat(ofAnother).isCompletedWithValue(List.of());
    }

    @Test
    void aListThatBreaksOffIsNoShorterList() {
        var pods = listPods();
        answer("a", "more");
        unanswered.remove().fail(ApiException.answering("GET", "pods", 410, "expired"));

        assertThat(pods).isCompletedExceptionally();
    }
}
