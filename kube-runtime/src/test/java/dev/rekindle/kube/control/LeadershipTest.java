package dev.rekindle.kube.control;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.kube.Channel;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class LeadershipTest {
    private final List<String> sent = new ArrayList<>();
    private final Leadership leadership = Leadership.contested();
    private final Channel fenced = leadership.fence(new Channel() {
        @Override
        public Uni<String> send(String method, String path, Object body) {
            sent.add(method);
            return just("{}");
        }

        @Override
        public Uni<Void> stream(String path, Consumer<String> onLine) {
            return done();
        }
    });

    @Test
    void aWriteThatWasPreparedInTimeAndIsSentTooLateFails() {
        leadership.grant(System.nanoTime() + Duration.ofHours(1).toNanos());
        fenced.send("PUT", "api/v1/x", null).await().indefinitely();
        Uni<String> late = fenced.send("POST", "api/v1/x", null);
        leadership.grant(System.nanoTime() - 1);

        assertThatThrownBy(() -> late.await().indefinitely()).hasMessageContaining("does not lead");
        fenced.send("GET", "api/v1/x", null).await().indefinitely();
        assertThat(sent).containsExactly("PUT", "GET");
    }
}
