package dev.rekindle.ops.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.peer.InstanceSetStatus;
import dev.rekindle.api.restore.Restore;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;

class ReadinessTest {
    private static final ScaleOutPlan PLAN = Json.readYaml("""
            parts: [{name: db, backupUid: log, instances: [{name: db-1, restoreName: one, restoreUid: one, claims: {data: data-db-1}}, {name: db-2, restoreName: two, restoreUid: two}]}]""", ScaleOutPlan.class);

    private static Restore restore(String uid, String phase, String base, String head) {
        return Json.readYaml(
                "{metadata: {uid: %s}, status: {phase: %s, plan: {backups: [{uid: %s}, {uid: %s}]}}}"
                        .formatted(uid, phase, base, head),
                Restore.class);
    }

    private static String with(Restore second) {
        return Readiness.of(PLAN, Map.of("one", restore("one", "Completed", "base", "log"), "two", second))
                .match(
                        all -> "raise",
                        wait -> "wait",
                        refusal -> refusal.reason().name());
    }

    @Test
    void replicasRiseOnlyWhenEveryRestoreIsCompletedFromTheSameBackups() {
        assertThat(with(restore("two", "Completed", "base", "log"))).isEqualTo("raise");
        assertThat(with(restore("two", "Running", "base", "log"))).isEqualTo("wait");
        assertThat(with(restore("two", "Completed", "newer-base", "log"))).isEqualTo("BackupChanged");
        assertThat(with(restore("namesake", "Completed", "base", "log"))).isEqualTo("RestoreVanished");
    }

    @Test
    void restoresThatAgreeOnAReplacedBackupDoNotCount() {
        assertThat(Readiness.of(
                                PLAN,
                                Map.of(
                                        "one",
                                        restore("one", "Completed", "base", "replaced"),
                                        "two",
                                        restore("two", "Completed", "base", "replaced")))
                        .obstacle()
                        .map(Problem::reason))
                .contains(Reason.BackupChanged);
    }

    @Test
    void aReadyPodThatDoesNotUseTheRestoredClaimIsNoSuccess() {
        OpsRequest request = Json.readYaml("metadata: {uid: ours}", OpsRequest.class);
        BiFunction<String, String, OpsStatus.State> state = (mounted, filledBy) -> Arrival.of(
                        request,
                        PLAN.allInstances().get(0),
                        Optional.of(Json.readYaml(
                                "{metadata: {}, spec: {volumes: [{persistentVolumeClaim: {claimName: %s}}]}, status: {conditions: [{type: Ready, status: 'True'}]}}"
                                        .formatted(mounted),
                                Pod.class)),
                        Map.of(
                                "data-db-1",
                                Json.readYaml(
                                        "metadata: {labels: {rekindle.dev/ops-uid: %s}}".formatted(filledBy),
                                        PersistentVolumeClaim.class)),
                        InstanceSetStatus.NONE)
                .state();

        assertThat(state.apply("data-db-1", "ours")).isEqualTo(OpsStatus.State.Succeed);
        assertThat(state.apply("another", "ours")).isEqualTo(OpsStatus.State.Failed);
        assertThat(state.apply("data-db-1", "nobody")).isEqualTo(OpsStatus.State.Failed);
    }
}
