package dev.rekindle.kube.control.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import org.junit.jupiter.api.Test;

class ObservedJobTest {
    private static Job suspended(String annotations) {
        return Json.readYaml(
                "{metadata: {name: j, annotations: {%s}}, spec: {suspend: true}}".formatted(annotations), Job.class);
    }

    @Test
    void aWholeJobAwaitsItsReleaseOnlyOnce() {
        assertThat(ObservedJob.ofWhole(suspended("")).awaitsRelease()).isTrue();
        assertThat(ObservedJob.ofWhole(suspended(Labels.RELEASED + ": earlier")).awaitsRelease())
                .isFalse();
    }

    @Test
    void aCachedJobHasLostTheRecordOfItsReleaseAndIsNeverTakenForUnreleased() {
        assertThat(ObservedJob.ofCached(Trimmed.of(suspended(""))).awaitsRelease())
                .isFalse();
    }
}
