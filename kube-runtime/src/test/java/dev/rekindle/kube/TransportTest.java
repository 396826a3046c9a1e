package dev.rekindle.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransportTest {
    @ParameterizedTest
    @ValueSource(strings = {"s3cret\n", "s3cret\nmore", "s3cret\u007f"})
    void aTokenThatNoHeaderCanCarryIsNotQuoted(String token) {
        Vertx vertx = Vertx.vertx();
        Config config = new ConfigBuilder(Config.empty())
                .withMasterUrl("http://127.0.0.1:1")
                .withOauthToken(token)
                .build();
        try (Transport transport = new Transport(vertx, config, Duration.ofSeconds(30))) {
            for (Uni<?> call : List.of(transport.send("GET", "api", null), transport.stream("api", line -> {}))) {
                assertThatThrownBy(() -> call.await().indefinitely())
                        .satisfies(failure -> assertThat(Text.describe(failure)).contains("line break"))
                        .satisfies(failure -> assertThat(
                                        Stream.iterate((Throwable) failure, Objects::nonNull, Throwable::getCause))
                                .noneMatch(cause -> cause.toString().contains("s3cret")));
            }
        } finally {
            vertx.close().await();
        }
    }
}
