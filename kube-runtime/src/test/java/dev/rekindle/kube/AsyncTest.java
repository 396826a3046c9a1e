package dev.rekindle.kube;

import static dev.rekindle.kube.Async.each;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AsyncTest {
    @Test
    void aFailureWaitsForWorkUnderWayAndStartsNoMore() {
        CompletableFuture<Integer> slow = new CompletableFuture<>();
        List<Integer> started = new ArrayList<>();
        CompletableFuture<List<Integer>> all = each(List.of(0, 1, 2), item -> {
                    started.add(item);
                    return item == 0
                            ? Uni.createFrom().completionStage(slow)
                            : Uni.createFrom().<Integer>failure(new IllegalStateException("refused"));
                })
                .subscribeAsCompletionStage();

        assertThat(all).isNotDone();
        slow.complete(0);
        assertThatThrownBy(all::join).hasRootCauseMessage("refused");
        assertThat(started).containsExactly(0, 1);
    }

    @Test
    void manyItemsThatAreReadyAtOnceKeepTheirOrder() {
        List<Integer> items = IntStream.range(0, 1024).boxed().toList();
        assertThat(each(items, Async::just).await().indefinitely()).isEqualTo(items);
    }
}
