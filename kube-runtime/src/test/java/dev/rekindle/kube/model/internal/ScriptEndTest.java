package dev.rekindle.kube.model.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScriptEndTest {
    private static final String PROXY = ", {name: istio-proxy, state: {running: {}}}";

    private static Optional<Integer> end(String restartPolicy, String script, String others, String conditions) {
        Job job = Json.readYaml("spec: {template: {spec: {restartPolicy: %s}}}".formatted(restartPolicy), Job.class);
        Pod pod = Json.readYaml(
                "{metadata: {}, status: {phase: Running, conditions: [%s], containerStatuses: [{name: restore, state: {%s}}%s]}}"
                        .formatted(conditions, script, others),
                Pod.class);
        return ScriptEnd.of(job, List.of(pod)).map(ScriptEnd::exitCode);
    }

    @Test
    void theScriptsEndDecidesWhileAnInjectedContainerRunsOn() {
        assertThat(end("Never", "terminated: {exitCode: 0}", PROXY, "")).contains(0);
        assertThat(end("Never", "terminated: {exitCode: 3}", PROXY, "")).contains(3);
    }

    @ParameterizedTest
    @CsvSource({
        "'{onExitCodes: {values: [197]}}', Running, 0, true",
        "'{onExitCodes: {values: [197]}}', Running, 1, false",
        "'{onExitCodes: {values: [197]}}', Failed, 0, false",
        "'{onPodConditions: []}', Running, 0, false"
    })
    void onlyTheSuccessOfACheckedScriptIsTakenBeforeKubernetesReportsIt(
            String rule, String phase, int exitCode, boolean taken) {
        Job job = Json.readYaml(
                "spec: {podFailurePolicy: {rules: [%s]}, template: {spec: {restartPolicy: Never}}}".formatted(rule),
                Job.class);
        Pod pod = Json.readYaml(
                "{metadata: {labels: {rekindle.dev/restore-uid: u}}, status: {phase: %s, containerStatuses: [{name: restore, state: {terminated: {exitCode: %d}}}]}}"
                        .formatted(phase, exitCode),
                Pod.class);
        assertThat(ScriptEnd.of(job, List.of(pod)).isPresent()).isEqualTo(taken);
    }

    @Test
    void anInjectedContainersOwnEndDecidesNothing() {
        assertThat(end("Never", "running: {}", ", {name: istio-proxy, state: {terminated: {exitCode: 0}}}", ""))
                .isEmpty();
    }

    @Test
    void whatKubernetesWillEndOrRetryIsLeftToIt() {
        String failed = "terminated: {exitCode: 143}";

        assertThat(end("Never", failed, "", "")).isEmpty();
        assertThat(end("OnFailure", failed, PROXY, "")).isEmpty();
        assertThat(end("Never", failed, PROXY, "{type: DisruptionTarget, status: 'True'}"))
                .isEmpty();
    }

    @Test
    void aScriptThatExitsWithZeroWhileItsPodIsStoppedHasNotSucceeded() {
        assertThat(end("Never", "terminated: {exitCode: 0}", PROXY, "{type: DisruptionTarget, status: 'True'}"))
                .isEmpty();
    }
}
