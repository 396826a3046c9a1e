package dev.rekindle.dp.plan;

import static dev.rekindle.dp.plan.Given.INTO_PODS;
import static dev.rekindle.dp.plan.Given.NOON;
import static dev.rekindle.dp.plan.Given.SCRIPT;
import static dev.rekindle.dp.plan.Given.at;
import static dev.rekindle.dp.plan.Given.template;
import static dev.rekindle.dp.plan.Given.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Receipts;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestoreActionBuilder;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.api.restore.RestoreStatusBuilder;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StatusSizeTest {
    private static final int ETCD_LIMIT = 1536 * 1024;

    /** Every limit at once, with names of 63 characters, receipts over their budget, and every Job of a step failed. */
    @Test
    void aStatusAtEveryLimitStaysFarBelowWhatEtcdTakes() {
        Given given = new Given();
        IntFunction<String> name = n -> "b".repeat(59) + "-%03d".formatted(n);
        String held = "target: {podSelector: {strategy: All}, selectedTargetPods: %s}"
                .formatted(IntStream.range(0, 256)
                        .mapToObj(n -> "p".repeat(59) + "-" + n)
                        .toList());
        given.actionSet(
                "Continuous",
                "{backupType: Continuous, restore: {prepareData: %s, postReady: [{job: %1$s}]}}".formatted(SCRIPT));
        given.backup("base", "Full", 0, held);
        IntStream.rangeClosed(1, 255)
                .forEach(n -> given.backup(
                        name.apply(n),
                        "Incremental",
                        n,
                        held + ", baseBackupName: base, parentBackupName: " + (n == 1 ? "base" : name.apply(n - 1))));
        given.backup("log", "Continuous", 0, held + ", timeRange: {start: '%s', end: '%s'}".formatted(at(0), at(300)));
        RestorePlan plan = value(given.plan(
                "log",
                "",
                template(0, 256, "", "{}").replace("data-db", "c".repeat(59)) + ", restoreTime: '" + at(300) + "', "
                        + INTO_PODS
                                .replace("matchLabels", "strategy: All, matchLabels")
                                .replace("jobAction: {", "jobAction: {requiredPolicyForAllPodSelection: {}, ")));

        List<RestoreAction> actions = plan.steps().stream()
                .flatMap(step -> IntStream.range(0, 256).mapToObj(index -> action(step, index)))
                .toList();
        RestoreStatus status = RestoreStatusBuilder.builder()
                .plan(plan)
                .claimUids(Collections.nCopies(256, UUID.randomUUID().toString()))
                .build()
                .withAllActions(Receipts.brief(Receipts.append(List.of(), actions)));

        assertThat(actions).hasSize(768);
        assertThat(Json.write(status).length()).isLessThan(ETCD_LIMIT / 2);
    }

    private static RestoreAction action(PlanStep step, int index) {
        String uid = UUID.randomUUID().toString();
        RestoreAction action = RestoreActionBuilder.builder()
                .name(step.name())
                .index(index)
                .backupName(step.backupName())
                .objectKey("Job/" + "j".repeat(63))
                .jobUid(uid)
                .status(RestoreAction.State.Completed)
                .startTime(NOON)
                .endTime(NOON)
                .env(IntStream.range(0, 60)
                        .mapToObj(n -> new EnvReceipt("VARIABLE_" + n, "v".repeat(100) + index, "plan", null))
                        .toList())
                .build();
        return step.kind() == PlanStep.Action.PrepareData
                ? action
                : action.withTarget(new RestoreAction.TargetPod("p".repeat(63), uid))
                        .withCluster(new RestoreAction.TargetCluster("c".repeat(63), new UUID(0, 0).toString()))
                        .withChecked(Collections.nCopies(5, "InstanceSet/" + "n".repeat(63) + " " + uid))
                        .withStatus(RestoreAction.State.Failed)
                        .withReason("JobFailed")
                        .withMessage("m".repeat(1400));
    }
}
