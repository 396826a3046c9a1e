package dev.rekindle.kube.model.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Verdict;
import io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RunAsTest {
    private static Pod pod(String yaml) {
        return Json.readYaml("{" + yaml + "}", Pod.class);
    }

    private static Verdict<RunAs> annotated(String value) {
        return RunAs.recordedOn(pod("metadata: {name: p, annotations: {rekindle.dev/run-as: '%s'}}".formatted(value)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            root        | containers: [{}]
            root        | securityContext: {fsGroup: 999}, containers: [{}]
            root        | securityContext: {runAsNonRoot: true}, containers: [{}]
            root        | securityContext: {runAsUser: 999}, containers: [{}], initContainers: [{securityContext: {runAsUser: 0}}]
            root        | containers: [{securityContext: {runAsUser: 999}}, {}]
            999         | securityContext: {runAsUser: 999}, containers: [{}]
            999         | volumes: [{name: d, persistentVolumeClaim: {}}], containers: [{securityContext: {runAsUser: 2102}}, {securityContext: {runAsUser: 999}, volumeMounts: [{name: d}]}]
            999::26     | securityContext: {runAsUser: 999, fsGroup: 26}, containers: [{}]
            1001:0:1001 | securityContext: {runAsUser: 5, fsGroup: 1001}, containers: [{securityContext: {runAsUser: 1001, runAsGroup: 0}}, {}]
            """)
    void aDatabasesUserIsTakenOnlyIfItsWholePodDoesWithoutRoot(String user, String spec) {
        RunAs found = RunAs.of(pod("metadata: {}, spec: {%s}".formatted(spec)));

        assertThat(found.text()).isEqualTo(user);
        assertThat(annotated(user)).isEqualTo(Verdict.go(found));
    }

    @Test
    void whereOpenShiftAssignedTheDatabasesUserItAssignsTheJobsToo() {
        RunAs user = RunAs.of(
                pod(
                        "metadata: {annotations: {openshift.io/scc: restricted-v2}}, spec: {securityContext: {fsGroup: 1000680000}, containers: [{securityContext: {runAsUser: 1000680000}}]}"));

        assertThat(annotated(user.text())).isEqualTo(Verdict.go(RunAs.ASSIGNED));
        assertThat(Json.write(user.orNobody().podContext().build()))
                .isEqualTo("{\"runAsNonRoot\":true,\"seccompProfile\":{\"type\":\"RuntimeDefault\"}}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgres", "", "-1", "1:2:3:4", "99999999999", "4294967295"})
    void anAnnotationThatNamesNoUserIsRefused(String value) {
        assertThat(annotated(value).obstacle().orElseThrow().message())
                .contains("rekindle.dev/run-as of Pod p", "UID:GID:FSGROUP");
    }
}
