package dev.rekindle.ops.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.peer.InstanceSetStatus;
import dev.rekindle.api.restore.Restore;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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

    @Test
    void aRestoresOwnReasonAndMessageArePassedOn() {
        String restore =
                "{metadata: {uid: two}, status: {phase: %s, conditions: [{type: Ready, reason: QuotaExceeded, message: No room.}]}}";
        Function<String, Verdict<List<Restore>>> inPhase = phase -> Readiness.of(
                PLAN,
                Map.of(
                        "one",
                        restore("one", "Completed", "base", "log"),
                        "two",
                        Json.readYaml(restore.formatted(phase), Restore.class)));

        Verdicts.assertWaits(inPhase.apply("Running"), Reason.QuotaExceeded, "Restore two: No room.");
        Verdicts.assertRefused(inPhase.apply("Failed"), Reason.QuotaExceeded, "Restore two: No room.");
    }

    private static Optional<Problem> tampered(String claimMetadata, String podLabels, String podPhase) {
        Restore restore = Json.readYaml(
                "{metadata: {uid: one}, status: {claimUids: [filled], plan: {claims: [{name: data}]}}}", Restore.class);
        PersistentVolumeClaim claim =
                Json.readYaml("metadata: {%s}".formatted(claimMetadata), PersistentVolumeClaim.class);
        Pod pod = Json.readYaml(
                "{metadata: {name: p, labels: {%s}}, spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}, status: {phase: %s}}"
                        .formatted(podLabels, podPhase),
                Pod.class);
        return Readiness.tampered(List.of(restore), Map.of("data", claim), List.of(pod));
    }

    @ParameterizedTest
    @ValueSource(strings = {"uid: replaced", "uid: filled, deletionTimestamp: now"})
    void aClaimThatChangedAfterItWasFilledKeepsReplicasDown(String metadata) {
        Problem problem = tampered(metadata, "", "Succeeded").orElseThrow();

        assertThat(problem.reason()).isEqualTo(Reason.ClaimChanged);
        assertThat(problem.message()).contains("Claim data was deleted or replaced");
    }

    @Test
    void onlyTheRestoresOwnPodsMayRunOnAFilledClaim() {
        assertThat(tampered("uid: filled", "rekindle.dev/restore-uid: one", "Running"))
                .isEmpty();
        assertThat(tampered("uid: filled", "", "Succeeded")).isEmpty();

        Problem problem = tampered("uid: filled", "rekindle.dev/restore-uid: another", "Running")
                .orElseThrow();
        assertThat(problem.reason()).isEqualTo(Reason.ClaimInUse);
        assertThat(problem.message()).contains("took claim data (Pod p)");
    }
}
