package dev.rekindle.system.restore;

import static dev.rekindle.system.rig.ApiRig.ONE_CLAIM;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static dev.rekindle.system.rig.ApiRig.claims;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.testbed.Space;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a Restore removes when it ends, and what it waits for. The test plays the Jobs. */
class RestoreCleanUpIT {
    @RegisterExtension
    final ApiRig rig = new ApiRig();

    @BeforeEach
    void start() {
        rig.start();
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
}
