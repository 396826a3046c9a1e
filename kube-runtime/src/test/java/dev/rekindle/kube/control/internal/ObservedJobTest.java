package dev.rekindle.kube.control.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ObservedJobTest {
    private static Job suspended(String annotations) {
        return Json.readYaml(
                "{metadata: {name: j, annotations: {%s}}, spec: {suspend: true, template: {spec: {}}}}"
                        .formatted(annotations),
                Job.class);
    }

    @Test
    void aWholeJobAwaitsItsReleaseOnlyOnce() {
        assertThat(ObservedJob.ofWhole(suspended("")).awaitsRelease()).isTrue();
        assertThat(ObservedJob.ofWhole(suspended(Labels.RELEASED + ": earlier")).awaitsRelease())
                .isFalse();
    }

    private static ObservedJob cached(Job job) {
        Watches watches = new Watches(null, Set.of(), Watched.all());
        watches.cache(Kind.JOB).spec().trim().accept(job);
        return ObservedJob.ofCached(Trimmed.of(job));
    }

    @Test
    void aCachedJobKeepsTheRecordOfItsReleaseAndNoOtherAnnotation() {
        ObservedJob released = cached(suspended("other: text, " + Labels.RELEASED + ": earlier"));

        assertThat(cached(suspended("")).awaitsRelease()).isTrue();
        assertThat(released.awaitsRelease()).isFalse();
        assertThat(released.trimmed().keptFields().getMetadata().getAnnotations())
                .containsOnlyKeys(Labels.RELEASED);
    }
}
