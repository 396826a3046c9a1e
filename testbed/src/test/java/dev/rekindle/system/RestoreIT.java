package dev.rekindle.system;

import static dev.rekindle.system.ApiRig.INTO_PODS;
import static dev.rekindle.system.ApiRig.ONE_CLAIM;
import static dev.rekindle.system.ApiRig.PHYSICAL;
import static dev.rekindle.system.ApiRig.TWO_STEPS;
import static dev.rekindle.system.ApiRig.TWO_TARGETS;
import static dev.rekindle.system.ApiRig.claims;
import static dev.rekindle.system.ApiRig.env;
import static dev.rekindle.system.Rig.example;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.api.Limits;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.testbed.Space;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("own-kinds")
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
        rig.awaitEvents("two-copies", "RestoreStarting", "CreateRestorePVC", "CreateRestoreJob", "RestoreCompleted");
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

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void cancelAndDeletionAwaitThePodsBeforeRemovingTheClaim(boolean delete) {
        rig.backup(PHYSICAL, "");
        rig.restore("r", ONE_CLAIM);
        rig.pod(
                "{name: worker, labels: %s}"
                        .formatted(Json.write(rig.running().getMetadata().getLabels())),
                "data");
        if (delete) {
            rig.space.delete(Kind.RESTORE, "r");
        } else {
            rig.space.patch(Kind.RESTORE, "r", "spec: {cancel: true}");
        }
        Restore stopping = rig.space.await(
                Kind.RESTORE,
                "r",
                restore -> Conditions.find(restore.status().conditions(), Conditions.CLEANED_UP)
                        .isPresent());
        assertThat(stopping.status().phase()).isEqualTo(RestorePhase.Cancelled);
        assertThat(Json.write(stopping.status())).contains("Waiting for Pod worker");
        assertThat(rig.space.list(Kind.JOB)).isEmpty();
        assertThat(rig.claims()).containsExactly("data");

        rig.space.delete(Kind.POD, "worker");
        rig.space.until(
                "the clean-up",
                () -> Optional.of(rig.space.list(Kind.RESTORE))
                        .filter(left -> delete ? left.isEmpty() : !Records.hasFinalizer(left.get(0))));
        assertThat(rig.claims()).isEmpty();
    }

    @Test
    void d7ALeftoverClaimOfAnEarlierOwnerIsNeitherAdoptedNorRemoved() {
        rig.backup(PHYSICAL, "");
        rig.claim("{name: data, labels: {rekindle.dev/restore-uid: earlier}}");
        rig.restore("refused", ONE_CLAIM);
        rig.awaitFailure("refused", Reason.ClaimExists);
        assertThat(rig.space.list(Kind.JOB)).isEmpty();

        rig.restore("allowed", ONE_CLAIM + ", overwriteExistingClaims: true");
        rig.fail(rig.running());
        assertThat(Json.write(rig.awaitFailure("allowed", Reason.JobFailed).status()))
                .contains("may be partly overwritten");
        assertThat(rig.claims()).containsExactly("data");
    }

    @Test
    void d10ALeftoverJobOfTheSameNameDoesNotCountAsTheStep() {
        rig.backup(PHYSICAL, "phase: Running");
        rig.restore("r", ONE_CLAIM);
        Restore restore = rig.awaitRestore("r", Reason.BackupNotReady);
        rig.space.apply("""
                {apiVersion: batch/v1, kind: Job, metadata: {name: restore-preparedata-0-%s-nightly-0, labels: {rekindle.dev/restore-uid: %s}},
                spec: {template: {spec: {restartPolicy: Never, containers: [{name: restore, image: other}]}}}}""".formatted(Names.uid8(restore), restore.uid()));
        rig.succeed(rig.running());
        rig.space.setStatus(Kind.BACKUP, "nightly", "phase: Completed");

        rig.awaitFailure("r", Reason.NameTaken);
        assertThat(rig.space.list(Kind.JOB)).hasSize(1);
    }

    @Test
    void d11CleanUpTouchesNoNamesakeAndAnyLengthOfNameWorks() {
        String name = "long-".repeat(50) + "end";
        for (Space space : List.of(rig.space, rig.other)) {
            rig.backup(space, "nightly", PHYSICAL, "");
            space.apply(
                    "{apiVersion: rekindle.dev/v1alpha1, kind: Restore, metadata: {name: %s}, spec: {backup: {name: nightly, namespace: '%%{namespace}'}, %s}}"
                            .formatted(name, ONE_CLAIM));
            space.await(
                    Kind.RESTORE,
                    name,
                    restore -> !restore.status().allActions().isEmpty());
        }
        rig.succeed(rig.running());
        assertThat(rig.awaitSettled(name).status().phase()).isEqualTo(RestorePhase.Completed);
        assertThat(rig.other.list(Kind.JOB)).hasSize(1);
    }

    @Test
    void anotherPodMountingAHalfFilledClaimFailsTheRestoreAndKeepsTheClaim() {
        rig.backup(PHYSICAL, "");
        rig.restore("r", ONE_CLAIM);
        rig.running();
        rig.pod("{name: eager}", "data");
        assertThat(Json.write(
                        rig.awaitFailure("r", Reason.ClaimInUse, "Pod eager").status()))
                .contains("Kept claim data, because Pod eager mounts it");
        assertThat(rig.claims()).containsExactly("data");
    }

    @ParameterizedTest
    @CsvSource({"claim, ClaimChanged", "backup, BackupChanged", "intruder, ClaimInUse"})
    void aJobsSuccessDoesNotCountIfSomethingChangedWhileTheOperatorWasDown(String what, Reason reason) {
        rig.backup(PHYSICAL, "");
        rig.restore("r", ONE_CLAIM);
        rig.awaitRestore("r", Reason.WaitingForPod);
        rig.stop();
        switch (what) {
            case "claim" -> rig.space.delete(Kind.CLAIM, "data");
            case "intruder" -> rig.pod("{name: eager}", "data");
            default -> {
                rig.space.delete(Kind.BACKUP, "nightly");
                rig.backup(PHYSICAL, "");
            }
        }
        rig.succeed(rig.running());
        rig.start();
        assertThat(rig.awaitFailure("r", reason).status().allActions())
                .extracting(RestoreAction::status)
                .containsExactly(RestoreAction.State.Failed);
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
    void aSuccessAlsoRemovesAJobOfItsOwnThatNeverGotOnRecord() {
        rig.backup(PHYSICAL, "");
        rig.restore("r", ONE_CLAIM);
        Job job = rig.running();
        rig.space.apply(
                "{apiVersion: batch/v1, kind: Job, metadata: %s, spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: restore, image: tools}]}}}}"
                        .formatted(Json.write(Meta.childOf(
                                rig.space.get(Kind.RESTORE, "r"),
                                "for-an-earlier-pod",
                                job.getMetadata().getLabels()))));
        rig.succeed(job);

        rig.awaitSettled("r");
        assertThat(rig.space.list(Kind.JOB)).isEmpty();
    }

    @Test
    void aSuccessIsNotLetGoWhileItsPodStaysAndSaysSo() {
        rig.backup(PHYSICAL, "");
        rig.restore("r", ONE_CLAIM);
        Job job = rig.running();
        rig.pod(
                "{name: worker, labels: %s}"
                        .formatted(Json.write(job.getMetadata().getLabels())),
                "data");
        rig.awaitRestore("r", Reason.WaitingForPod);
        rig.succeed(job);

        assertThat(Records.hasFinalizer(rig.space.await(
                        Kind.RESTORE,
                        "r",
                        restore -> Json.write(restore.status()).contains("Waiting for Pod worker to go"))))
                .isTrue();
        rig.space.delete(Kind.POD, "worker");
        assertThat(Conditions.isMet(rig.awaitSettled("r").status().conditions(), Conditions.CLEANED_UP))
                .isTrue();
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

    @ParameterizedTest
    @CsvSource({"env, ReservedVariable", "script, ActionSetChanged", "path, BackupChanged"})
    void aLaterJobCannotBeRedirectedAfterThePlanIsPinned(String what, Reason reason) {
        rig.backup(PHYSICAL, "");
        rig.restore("r", claims(2, "Serial"));
        Job first = rig.running();
        rig.awaitRestore("r", Reason.WaitingForPod);
        switch (what) {
            case "env" ->
                rig.space.patch(Kind.RESTORE, "r", "spec: {env: [{name: DP_BACKUP_BASE_PATH, value: /other}]}");
            case "script" ->
                rig.space.patch(
                        Kind.ACTION_SET,
                        rig.space.name() + "-nightly",
                        "spec: {restore: {prepareData: {command: [other]}}}");
            default -> rig.space.setStatus(Kind.BACKUP, "nightly", "path: /other");
        }
        rig.succeed(first);
        assertThat(rig.awaitFailure("r", reason).status().allActions()).hasSize(1);
    }

    @Test
    void whatThePlanWasMadeFromCannotBeEdited() {
        rig.restore("r", ONE_CLAIM);
        for (String edit : List.of(
                "backup: {name: other}",
                "restoreTime: '2026-03-05T12:00:00Z'",
                "prepareDataConfig: null",
                "prepareDataConfig: {volumeClaims: []}")) {
            assertThatThrownBy(() -> rig.space.patch(Kind.RESTORE, "r", "spec: {" + edit + "}"))
                    .hasMessageContaining("cannot be");
        }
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
    void aJobThatEndedBeforeACancelWasSeenIsRecordedAsItEnded() {
        rig.backup(PHYSICAL, "");
        rig.restore("r", claims(2, "Parallel"));
        rig.awaitRestore("r", Reason.WaitingForPod);
        rig.stop();
        rig.succeed(rig.running(2).get(0));
        rig.space.patch(Kind.RESTORE, "r", "spec: {cancel: true}");
        rig.start();
        assertThat(rig.awaitSettled("r").status().allActions())
                .extracting(RestoreAction::status)
                .containsExactly(RestoreAction.State.Completed, RestoreAction.State.Failed);
        assertThat(rig.claims()).containsExactly("data-0");
    }

    @Test
    void aRecordedJobThatLostItsOwnerIsStillStopped() {
        rig.backup(PHYSICAL, "");
        rig.restore("r", ONE_CLAIM);
        rig.awaitRestore("r", Reason.WaitingForPod);
        rig.space.patch(Kind.JOB, Meta.name(rig.running()), "metadata: {ownerReferences: null}");
        rig.space.patch(Kind.RESTORE, "r", "spec: {cancel: true}");
        rig.awaitSettled("r");
        assertThat(rig.space.list(Kind.JOB)).isEmpty();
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
