package dev.rekindle.system.restore;

import static dev.rekindle.system.rig.ApiRig.ONE_CLAIM;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static dev.rekindle.system.rig.ApiRig.claims;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Names;
import dev.rekindle.system.rig.ApiRig;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A Restore among leftovers, intruders and edits that could misdirect it. The test plays the Jobs. */
class RestoreSafetyIT {
    @RegisterExtension
    final ApiRig rig = new ApiRig();

    @BeforeEach
    void start() {
        rig.start();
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
}
