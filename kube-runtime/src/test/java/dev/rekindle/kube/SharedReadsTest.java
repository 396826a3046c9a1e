package dev.rekindle.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class SharedReadsTest {
    private final List<UniEmitter<? super String>> sent = new ArrayList<>();
    private final SharedReads<String> reads = new SharedReads<>(
            (path, onPart) -> Uni.createFrom().<String>emitter(sent::add).invoke(onPart));

    private CompletableFuture<String> ask(String path) {
        StringBuilder parts = new StringBuilder();
        return reads.of(path, parts::append).replaceWith(parts::toString).subscribeAsCompletionStage();
    }

    @Test
    void thoseWhoAskDuringAReadShareTheNextAndNeverGetItsOlderAnswer() {
        var first = ask("backup");
        var later = List.of(ask("backup"), ask("backup"));
        assertThat(sent).hasSize(1);

        sent.get(0).complete("before the change");
        var last = ask("backup");
        assertThat(first).isCompletedWithValue("before the change");
        assertThat(later).noneMatch(CompletableFuture::isDone);

        sent.get(1).complete("after it");
        assertThat(later).allSatisfy(answer -> assertThat(answer).isCompletedWithValue("after it"));
        assertThat(last).isNotDone();
        assertThat(sent).hasSize(3);
    }

    @Test
    void neitherAFailureNorACallerThatLeavesHoldsUpTheOthers() {
        var first = ask("backup");
        ask("backup").cancel(true);
        var staying = ask("backup");

        sent.get(0).fail(new TimeoutException());
        sent.get(1).complete("read");
        ask("backup");

        assertThatThrownBy(first::join).hasCauseInstanceOf(TimeoutException.class);
        assertThat(staying).isCompletedWithValue("read");
        assertThat(sent).hasSize(3);
    }

    @Test
    void aCallerThatCannotTakeAPartFailsAlone() {
        ask("pods");
        var choking = reads.of("pods", Integer::parseInt).subscribeAsCompletionStage();
        var other = ask("pods");

        sent.get(0).complete("first");
        sent.get(1).complete("second");

        assertThatThrownBy(choking::join).hasCauseInstanceOf(NumberFormatException.class);
        assertThat(other).isCompletedWithValue("second");
    }

    @Test
    void anotherPathDoesNotWait() {
        ask("backup");
        ask("claim");
        assertThat(sent).hasSize(2);
    }
}
