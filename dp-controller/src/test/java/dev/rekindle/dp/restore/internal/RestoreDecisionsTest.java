package dev.rekindle.dp.restore.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.dp.plan.Report;
import dev.rekindle.dp.plan.Source;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RestoreDecisionsTest {
    private static final Instant CREATED = Instant.parse("2026-03-05T12:00:00Z");
    private static final Problem RUNNING = Reason.JobRunning.because("running");
    private static final Problem STARTING = Reason.WaitingForPod.because("starting");
    private static final Problem BLOCKED = Reason.Unschedulable.because("blocked");

    private static Restore restore(String spec, String status) {
        return Json.readYaml(
                "{metadata: {name: r, creationTimestamp: '%s'}, spec: {%s}, status: {%s}}"
                        .formatted(CREATED, spec, status),
                Restore.class);
    }

    private static String fill(String state) {
        return "actions: {prepareData: [{name: prepareData-0, index: 0, objectKey: Job/fill, status: %s, reason: JobFailed, message: exit 1}]}"
                .formatted(state);
    }

    private static Optional<RestorePhase> interruptedAfter(int seconds, String spec) {
        return RestoreReconciler.interrupted(Report.on(restore(spec, ""), CREATED.plusSeconds(seconds)))
                .map(report -> report.status().phase());
    }

    @Test
    void aTimeoutCountsFromCreationAndCancellingOutranksIt() {
        assertThat(interruptedAfter(59, "timeoutSeconds: 60")).isEmpty();
        assertThat(interruptedAfter(60, "timeoutSeconds: 60")).contains(RestorePhase.Failed);
        assertThat(interruptedAfter(60, "timeoutSeconds: 60, cancel: true")).contains(RestorePhase.Cancelled);
    }

    @Test
    void aPassGoesOnOnlyAfterItHasRecordedAPlanOrAJob() {
        RestoreReconciler reconciler = new RestoreReconciler();
        Restore planned = restore("", "phase: Running, plan: {}");
        assertThat(reconciler.continues(restore("", ""), planned)).isTrue();
        assertThat(reconciler.continues(planned, restore("", "phase: Running, plan: {}, " + fill("Processing"))))
                .isTrue();
        assertThat(reconciler.continues(planned, planned)).isFalse();
        assertThat(reconciler.continues(planned, restore("", "phase: Failed, plan: {}, " + fill("Failed"))))
                .isFalse();
    }

    @Test
    void theStatusShowsAFailedJobBeforeABlockedJobBeforeAHealthyJob() {
        RestoreStatus healthy = restore("", fill("Processing")).status();
        assertThat(JobProgress.mostUrgent(healthy, Stream.of(RUNNING, STARTING)))
                .contains(STARTING);
        assertThat(JobProgress.mostUrgent(healthy, Stream.of(RUNNING, STARTING, BLOCKED)))
                .contains(BLOCKED);
        assertThat(JobProgress.mostUrgent(restore("", fill("Failed")).status(), Stream.of(BLOCKED))
                        .orElseThrow()
                        .message())
                .contains("will fail once its other Jobs have ended", "Job fill", "exit 1");
    }

    @Test
    void anExistingClaimIsCalledOverwrittenOnlyIfAJobBeganToFillIt() {
        RestorePlan plan = Json.readYaml(
                "{claims: [{name: a, job: 0, existingUid: x}, {name: b, job: 1, existingUid: y}], steps: [{name: prepareData-0, kind: PrepareData}]}",
                RestorePlan.class);
        assertThat(RestoreCleanup.overwritten(plan, restore("", fill("Failed")).status()))
                .contains("Claim a was there before", "partly overwritten");
        assertThat(RestoreCleanup.overwritten(
                        plan, restore("", fill("Completed")).status()))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            uid: pinned                                                                                         | Completed | true
            uid: namesake                                                                                       | Completed | false
            uid: pinned, deletionTimestamp: now                                                                 | Completed | false
            uid: pinned, deletionTimestamp: now, finalizers: [rekindle.dev/cleanup]                             | Deleting  | true
            uid: pinned, finalizers: [rekindle.dev/cleanup], labels: {rekindle.dev/removing-files: 'true'}      | Deleting  | false
            """)
    void aBackupCountsAsThePinnedOneOnlyWhileItsFilesAreWhole(String metadata, String phase, boolean pinned) {
        Backup backup = Json.readYaml("{metadata: {%s}, status: {phase: %s}}".formatted(metadata, phase), Backup.class);
        assertThat(DriftChecks.isPinned(backup, new RestorePlan.PinnedBackup("b", "pinned", BackupType.Full)))
                .isEqualTo(pinned);
    }

    @Test
    void aRepositoryThatIsNotReadyIsAwaitedUnlessItIsGoneOrGoing() {
        Backup backup = Json.readYaml("metadata: {name: b}", Backup.class);
        Function<String, Optional<BackupRepo>> checking = metadata -> Optional.of(Json.readYaml(
                "{metadata: {%s}, spec: {}, status: {phase: PreChecking}}".formatted(metadata), BackupRepo.class));
        assertThat(RepositoryAccess.ready("s3", checking.apply(""), backup)).isInstanceOf(Verdict.Wait.class);
        assertThat(RepositoryAccess.ready("s3", checking.apply("deletionTimestamp: now"), backup))
                .isInstanceOf(Verdict.Refuse.class);
        assertThat(RepositoryAccess.ready("s3", Optional.empty(), backup)).isInstanceOf(Verdict.Refuse.class);
    }

    @Test
    void aDeletedActionSetIsAwaitedAndAChangedOneIsRefused() {
        Function<String, ActionSet> running = script -> Json.readYaml(
                "spec: {restore: {prepareData: {image: i, command: [%s]}}}".formatted(script), ActionSet.class);
        PlanStep step = Json.readYaml(
                "{actionSetName: a, actionSetDigest: '%s'}".formatted(Source.digest(running.apply("old"))),
                PlanStep.class);
        assertThat(StepOrders.unchanged(Optional.of(running.apply("old")), step).obstacle())
                .isEmpty();
        assertThat(StepOrders.unchanged(Optional.of(running.apply("new")), step))
                .isInstanceOf(Verdict.Refuse.class);
        assertThat(StepOrders.unchanged(Optional.empty(), step)).isInstanceOf(Verdict.Wait.class);
    }

    @Test
    void aStorageClassOfAnotherDriverCannotRestoreASnapshot() {
        Optional<StorageClass> local =
                Optional.of(Json.readYaml("{metadata: {name: local}, provisioner: local-path}", StorageClass.class));
        assertThat(SnapshotClaims.mismatch("data", Optional.of("ebs"), local)
                        .orElseThrow()
                        .message())
                .contains("StorageClass local", "driver ebs");
        assertThat(SnapshotClaims.mismatch("data", Optional.of("local-path"), local))
                .isEmpty();
        assertThat(SnapshotClaims.mismatch("data", Optional.empty(), local)).isEmpty();
    }
}
