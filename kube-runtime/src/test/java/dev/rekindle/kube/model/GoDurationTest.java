package dev.rekindle.kube.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GoDurationTest {
    @ParameterizedTest
    @CsvSource({"0, 0s", "65, 1m5s", "3600, 1h0m0s", "90061, 25h1m1s"})
    void writesAndReadsGoDurations(long seconds, String text) {
        assertThat(GoDuration.between(Instant.EPOCH, Instant.ofEpochSecond(seconds)))
                .isEqualTo(text);
        assertThat(GoDuration.parse(text)).contains(Duration.ofSeconds(seconds));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "5", "1d", "5s later", "-1s"})
    void rejectsAnythingElse(String text) {
        assertThat(GoDuration.parse(text)).isEmpty();
    }
}
