package dev.rekindle.kube.model;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.PodSelector;
import dev.rekindle.api.decision.Problem;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import org.junit.jupiter.api.Test;

class PodsTest {
    private static final String READY = "{phase: Running, conditions: [{type: Ready, status: 'True'}]}";
    private static final String STARTING = "{phase: Pending}";

    private static Pod pod(String name, String role, String status) {
        return Json.readYaml(
                "{metadata: {name: %s, labels: {role: %s}}, status: %s}".formatted(name, role, status), Pod.class);
    }

    private static String choose(String selector, Pod... pods) {
        return Pods.choose(Json.readYaml(selector, PodSelector.class), List.of(pods))
                .match(
                        chosen -> chosen.stream().map(Meta::name).collect(joining(" ")),
                        Problem::message,
                        refusal -> "refused");
    }

    @Test
    void theFirstAvailableMatchByNameIsChosen() {
        Pod leaving = pod("a", "replica", READY);
        leaving.getMetadata().setDeletionTimestamp("2026-01-01T00:00:00Z");

        assertThat(choose(
                        "matchLabels: {role: replica}",
                        pod("d", "replica", READY),
                        pod("c", "replica", READY),
                        pod("b", "replica", STARTING),
                        leaving))
                .isEqualTo("c");
    }

    @Test
    void theFallbackIsUsedOnlyWhileNoMatchIsAvailable() {
        String selector = "{matchLabels: {role: replica}, fallbackLabelSelector: {matchLabels: {role: primary}}}";
        Pod primary = pod("a", "primary", READY);

        assertThat(choose(selector, primary, pod("b", "replica", READY))).isEqualTo("b");
        assertThat(choose(selector, primary, pod("b", "replica", STARTING))).isEqualTo("a");
    }

    @Test
    void strategyAllTakesUnreadyPodsButNotEndedOnesOrThoseOfJobs() {
        Pod ofJob = pod("job", "replica", READY);
        ofJob.getMetadata().getLabels().put(Labels.JOB_ROLE, "PrepareData");

        assertThat(choose(
                        "{matchLabels: {role: replica}, strategy: All}",
                        pod("b", "replica", STARTING),
                        pod("a", "replica", READY),
                        pod("c", "replica", "{phase: Failed}"),
                        ofJob))
                .isEqualTo("a b");
    }

    @Test
    void theWaitTellsAMissingPodFromAnUnreadyOne() {
        assertThat(choose("matchLabels: {role: replica}")).contains("role=replica", "there is none");
        assertThat(choose("matchLabels: {role: replica}", pod("b", "replica", STARTING)))
                .contains("not Ready: b");
    }

    @Test
    void aRestartedContainerHasALastEndButHasNotFailed() {
        Pod pod = pod(
                "a",
                "job",
                "{containerStatuses: [{name: c, state: {running: {}}, lastState: {terminated: {exitCode: 3}}}]}");

        assertThat(Pods.failedContainer(pod)).isEmpty();
        assertThat(Pods.containers(pod).flatMap(container -> Pods.lastEnd(container).stream()))
                .extracting(ContainerStateTerminated::getExitCode)
                .containsExactly(3);
    }
}
