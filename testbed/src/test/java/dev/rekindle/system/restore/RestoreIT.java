package dev.rekindle.system.restore;

import static dev.rekindle.system.rig.ApiRig.INTO_PODS;
import static dev.rekindle.system.rig.ApiRig.ONE_CLAIM;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static dev.rekindle.system.rig.ApiRig.TWO_STEPS;
import static dev.rekindle.system.rig.ApiRig.TWO_TARGETS;
import static dev.rekindle.system.rig.ApiRig.claims;
import static dev.rekindle.system.rig.ApiRig.env;
import static dev.rekindle.system.rig.Rig.example;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Limits;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.Rig;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RestoreIT {
    @RegisterExtension
    final ApiRig rig = new ApiRig();

    @BeforeEach
    void start() {
        rig.start();
    }

    @Test
    void aFullBackupFillsNewClaimsWhichOutliveTheRestore() {
        Backup backup = rig.backup(PHYSICAL, TWO_TARGETS);
        rig.space.apply(example("restore-claims.yaml")
                .replace("namespace: prod", "namespace: " + rig.space.name())
                .replace("shard-b", "b"));
        List<Job> jobs = rig.running(2);

        assertThat(rig.space.get(Kind.RESTORE, "two-copies").status().plan().backups())
                .extracting(RestorePlan.PinnedBackup::uid)
                .containsExactly(Meta.uid(backup));
        assertThat(jobs)
                .allSatisfy(job -> assertThat(env(job))
                        .containsEntry("DP_BACKUP_BASE_PATH", backup.status().path() + "/b"));
        jobs.forEach(rig::succeed);
        rig.awaitRestore("two-copies", Reason.Completed, "target b");

        assertThat(rig.awaitSettled("two-copies").status().conditions())
                .allMatch(condition -> condition.getStatus().equals("True"))
                .extracting(Condition::getType)
                .containsOnly("CheckBackupRepo", "ValidationPassed", "PrepareData", "Ready");
        rig.awaitEvents("two-copies", "RestoreCompleted");
        assertThat(rig.space.list(Kind.JOB)).isEmpty();
        rig.space.delete(Kind.RESTORE, "two-copies");
        assertThat(rig.claims()).containsExactly("data-copy-0", "data-copy-1");
        assertThat(rig.space.list(Kind.CLAIM))
                .allMatch(claim -> claim.getMetadata().getOwnerReferences().isEmpty());
    }

    @Test
    void d3OneOfThreeJobsFailingFailsTheRestoreThoughTheOthersSucceedLater() {
        rig.backup(PHYSICAL, "");
        rig.restore("r", claims(3, "Parallel"));
        List<Job> jobs = rig.running(3);
        rig.fail(jobs.get(1));
        assertThat(rig.awaitRestore("r", Reason.JobFailed, "will fail once")
                        .status()
                        .phase())
                .isEqualTo(RestorePhase.Running);

        rig.succeed(jobs.get(0));
        rig.succeed(jobs.get(2));
        assertThat(Rig.ready(rig.awaitSettled("r").status().conditions()).getMessage())
                .startsWith("Job " + Meta.name(jobs.get(1)));
        rig.awaitFailure("r", Reason.JobFailed);
        assertThat(rig.claims()).containsExactly("data-0", "data-2");
    }

    @Test
    void serialJobsRunOneAtATimeAndStopAtTheFirstFailure() {
        rig.backup(PHYSICAL, "");
        rig.restore("r", claims(3, "Serial"));
        rig.succeed(rig.running());
        rig.fail(rig.running());
        assertThat(rig.awaitSettled("r").status().allActions())
                .extracting(RestoreAction::status)
                .containsExactly(RestoreAction.State.Completed, RestoreAction.State.Failed);
        assertThat(rig.claims()).containsExactly("data-0");
    }

    @Test
    void aJobThatNeverGetsAPodIsNamedAndTimesOut() {
        rig.backup(PHYSICAL, "");
        rig.restore("r", ONE_CLAIM);
        rig.awaitRestore("r", Reason.WaitingForPod, Meta.name(rig.running()), "kube-controller-manager");
        rig.space.patch(Kind.RESTORE, "r", "spec: {timeoutSeconds: 2}");
        rig.awaitFailure("r", Reason.TimedOut, "Job controller");
        assertThat(rig.claims()).isEmpty();
    }

    @Test
    void aCrashBetweenCreatingAJobAndRecordingItMakesNoSecondJob() {
        rig.start("cannot-record-job");
        rig.backup(PHYSICAL, "");
        rig.restore("r", ONE_CLAIM);
        rig.awaitRestore("r", Reason.ApiError, "denied by the test");
        Job job = rig.space.list(Kind.JOB).get(0);
        assertThat(job.getSpec().getSuspend()).isTrue();
        rig.start();
        rig.succeed(rig.running());
        assertThat(rig.awaitRestore("r", Reason.Completed).status().allActions())
                .singleElement()
                .satisfies(action -> {
                    assertThat(action.jobUid()).isEqualTo(Meta.uid(job));
                    assertThat(action.env()).isNotEmpty();
                });
    }

    @Test
    void ourOwnClaimIsFoundAgainThoughItHasFilledTheQuota() {
        rig.start("cannot-create-job");
        rig.backup(PHYSICAL, "");
        rig.restore("r", ONE_CLAIM);
        rig.awaitRestore("r", Reason.ApiError, "denied by the test");
        rig.stop();
        rig.space.apply(
                "{apiVersion: v1, kind: ResourceQuota, metadata: {name: one}, spec: {hard: {persistentvolumeclaims: 1}}}");
        rig.space.setStatus(
                Kind.of(ResourceQuota.class),
                "one",
                "{hard: {persistentvolumeclaims: 1}, used: {persistentvolumeclaims: 1}}");

        rig.start();
        rig.succeed(rig.running());
        rig.awaitRestore("r", Reason.Completed);
    }

    @Test
    void d15OnErrorContinueRunsTheLaterStepsButNeverCompletes() {
        rig.backup(TWO_STEPS.replaceFirst("image: tools", "image: tools, onError: Continue"), "");
        rig.database("db-0");
        rig.restore("r", INTO_PODS);
        rig.fail(rig.running());
        rig.succeed(rig.running());
        assertThat(rig.awaitSettled("r").status().allActions())
                .extracting(RestoreAction::status)
                .containsExactly(RestoreAction.State.Failed, RestoreAction.State.Completed);
        rig.awaitFailure("r", Reason.JobFailed);
    }

    @Test
    @Tag("own-crds")
    @Tag("long")
    void theMostClaimsAllowedAreAllFilled() {
        rig.backup(PHYSICAL, "");
        rig.restore("r", claims(Limits.CLAIMS_PER_RESTORE, "Parallel"));
        rig.space.await(
                Kind.RESTORE, "r", restore -> !restore.status().allActions().isEmpty());
        rig.running(Limits.CLAIMS_PER_RESTORE).forEach(rig::succeed);
        assertThat(rig.awaitRestore("r", Reason.Completed).status().allActions())
                .hasSize(Limits.CLAIMS_PER_RESTORE)
                .noneMatch(action -> Boolean.TRUE.equals(action.envOmitted()));
    }

    @Test
    void aPodThatIsStuckOnALostNodeIsNotCalledRunning() {
        rig.backup(PHYSICAL, "");
        rig.restore("r", ONE_CLAIM);
        Job job = rig.running();
        rig.space.apply(
                "{apiVersion: v1, kind: Pod, metadata: %s, spec: {nodeName: lost, containers: [{name: restore, image: tools}]}}"
                        .formatted(Json.write(
                                Meta.childOf(job, "worker", job.getMetadata().getLabels()))));
        rig.space.setStatus(Kind.POD, "worker", "phase: Running");
        rig.awaitRestore("r", Reason.JobRunning);
        rig.space.delete(Kind.POD, "worker");
        rig.space.await(
                Kind.RESTORE,
                "r",
                restore -> Rig.ready(restore.status().conditions()).getMessage().contains("node lost"));
    }

    @Test
    void aBaseStepThatLeavesNothingCannotHideBehindTheLogsStep() {
        rig.restoreToATime("Completed");
        assertThat(Json.write(rig.running().getSpec())).contains("holds_data", "FailJob");
    }
}
