package dev.rekindle.dp.plan;

import static dev.rekindle.api.restore.RestoreAction.State.Completed;
import static dev.rekindle.dp.plan.Given.assertRefused;
import static dev.rekindle.dp.plan.Given.assertWaits;
import static dev.rekindle.dp.plan.Given.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Limits;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.RestoreAction;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SlotsTest {
    private static final String EVERY_POD = Given.INTO_PODS.replace("{matchLabels", "{strategy: All, matchLabels");

    private static Pod pod(String name, String app, boolean ready) {
        return Json.readYaml(
                "{metadata: {name: %s, uid: uid-of-%1$s, labels: {app: %s}}, status: {conditions: [{type: Ready, status: '%s'}]}}"
                        .formatted(name, app, ready ? "True" : "False"),
                Pod.class);
    }

    private static PlannedRestore twoJobSteps(String spec) {
        return new PlannedRestore("postReady: [{job: SCRIPT}, {job: SCRIPT}]", "", spec);
    }

    private static Verdict<List<String>> targets(PlannedRestore run, int step, Pod... pods) {
        return Slots.forPods(run.restore, run.step(step), run.backup, List.of(pods))
                .map(slots -> slots.stream().map(slot -> slot.target().name()).toList());
    }

    @Test
    void eachPrepareDataJobMountsItsOwnClaimAndReadsItsOwnSourcePod() {
        PlannedRestore run = new PlannedRestore(
                "prepareData: SCRIPT", Given.perPod("shop-db-4", "shop-db-3"), Given.template(3, 2, "tier: hot", "{}"));

        assertThat(Slots.forClaims(run.restore, new Move.Fill(run.step(0), List.of(1)), run.backup))
                .containsExactly(new StepOrder.Slot(
                        1,
                        "shop-db-4",
                        List.of(new StepOrder.ClaimMount("data-db-4", "/data", Map.of("tier", "hot"))),
                        null));
    }

    @Test
    void aSlotRecordsTheUidOfTheFirstReadyPod() {
        PlannedRestore run = twoJobSteps(Given.INTO_PODS);
        List<Pod> pods = List.of(pod("db-2", "db", true), pod("db-1", "db", true), pod("db-0", "db", false));

        assertThat(value(Slots.forPods(run.restore, run.step(0), run.backup, pods)))
                .containsExactly(
                        new StepOrder.Slot(0, null, List.of(), new RestoreAction.TargetPod("db-1", "uid-of-db-1")));
    }

    @Test
    void aLaterStepStaysWithThePodThatTheEarlierStepLoaded() {
        PlannedRestore run = twoJobSteps(Given.INTO_PODS).job("postReady-0", 0, Completed, "target: {name: db-1}");
        Pod other = pod("db-0", "db", true);

        assertThat(value(targets(run, 1, other, pod("db-1", "db", true)))).containsExactly("db-1");
        assertWaits(
                targets(run, 1, other, pod("db-1", "db", false)),
                Reason.TargetPodNotReady,
                "Pod db-1, which the step before");
        assertWaits(targets(run, 1, other), Reason.TargetPodNotReady, "Pod db-1, which the step before");
    }

    @Test
    void aLaterStepFollowsAFailover() {
        PlannedRestore run = twoJobSteps(Given.INTO_PODS).job("postReady-0", 0, Completed, "target: {name: db-1}");

        assertThat(value(targets(run, 1, pod("db-0", "db", true), pod("db-1", "demoted", true))))
                .containsExactly("db-0");
    }

    @Test
    void aStepForEveryPodIsNotNarrowedToThePreviousPod() {
        PlannedRestore run = twoJobSteps(EVERY_POD).job("postReady-0", 0, Completed, "target: {name: db-1}");

        assertThat(value(targets(run, 1, pod("db-0", "db", true), pod("db-1", "db", true))))
                .containsExactly("db-0", "db-1");
    }

    @Test
    void anExecStepRunsInEveryMatchingPod() {
        PlannedRestore run = new PlannedRestore(
                "postReady: [{exec: {command: [reload]}}]",
                "",
                "readyConfig: {execAction: {target: {podSelector: {matchLabels: {app: db}}}}}");

        assertThat(value(targets(run, 0, pod("db-0", "db", true), pod("db-1", "db", true), pod("web-0", "web", true))))
                .containsExactly("db-0", "db-1");
    }

    @Test
    void theLimitOnJobsCountsThoseOfEarlierSteps() {
        Pod[] pods = IntStream.range(0, Limits.POST_READY_JOBS)
                .mapToObj(index -> pod("db-" + index, "db", true))
                .toArray(Pod[]::new);
        PlannedRestore run = twoJobSteps(EVERY_POD);

        assertThat(value(targets(run, 0, pods))).hasSize(256);
        assertRefused(
                targets(run.job("postReady-0", 0, Completed), 1, pods),
                Reason.LimitExceeded,
                "postReady-1",
                "to 257",
                "limit is 256");
    }
}
