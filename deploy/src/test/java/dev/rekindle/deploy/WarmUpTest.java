package dev.rekindle.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.kube.control.Bus;
import io.vertx.core.Vertx;
import org.junit.jupiter.api.Test;

class WarmUpTest {
    @Test
    void theSampleIsPlannedAsFarAsItsJob() {
        Vertx vertx = Vertx.vertx();
        try {
            assertThat(WarmUp.start(Bus.on(vertx)).join().jobs())
                    .singleElement()
                    .satisfies(job -> assertThat(job.claims()).containsOnlyKeys("data"));
        } finally {
            vertx.close().await();
        }
    }
}
