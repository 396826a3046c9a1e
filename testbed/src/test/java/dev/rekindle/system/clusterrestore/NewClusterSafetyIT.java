package dev.rekindle.system.clusterrestore;

import static dev.rekindle.system.rig.ApiRig.LOGICAL;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static dev.rekindle.system.rig.NewClusterRig.BOTH_STAGES;
import static dev.rekindle.system.rig.NewClusterRig.cleanUp;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.LostCluster;
import dev.rekindle.system.rig.NewClusterRig;
import dev.rekindle.system.rig.Rig;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests of type Restore that are refused, cut short or interrupted, and what they leave. */
class NewClusterSafetyIT {
    @RegisterExtension
    final NewClusterRig rig = new NewClusterRig();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            no snapshot     | SnapshotMissing       | has no annotation kubeblocks.io/cluster-snapshot
            wrong key       | AccountKeyWrong       | does not decrypt the password
            no key          | AccountKeyMissing     | --account-key-secret
            cluster taken   | NameTaken             | Cluster shop already exists
            claim taken     | ClaimExists           | data-shop-proxy-0 already exists
            secret taken    | NameTaken             | Secret shop-proxy-account-root already exists
            shard missing   | SourceTargetAmbiguous | has 3 shards, but Backup
            bad parameter   | InvalidParameters     | Parameter jobs
            no volumes      | NothingToRestore      | has no targetVolumes
            shard actions   | UnsupportedField      | has lifecycleActions
            no consent      | ConsentMissing        | has no consent
            """)
    void isRefusedBeforeAnythingIsCreated(String fault, Reason reason, String words) {
        if (fault.startsWith("shard")) {
            rig.shardedBackup(fault.equals("shard missing") ? 3 : 2);
        } else {
            rig.describedBackup(rig.space, fault.equals("bad parameter") ? LOGICAL : PHYSICAL, 1);
        }
        String fields = "";
        switch (fault) {
            case "no snapshot" ->
                rig.space.patch(
                        Kind.BACKUP, "nightly", "metadata: {annotations: {kubeblocks.io/cluster-snapshot: null}}");
            case "no volumes" -> rig.space.setStatus(Kind.BACKUP, "nightly", "backupMethod: {targetVolumes: null}");
            case "shard actions" ->
                rig.space.apply(
                        "{apiVersion: apps.kubeblocks.io/v1, kind: ShardingDefinition, metadata: {name: '%{namespace}'}, spec: {lifecycleActions: {shardAdd: {}}}}");
            case "wrong key" -> LostCluster.giveKey(rig, "another");
            case "no key" -> {
                rig.accountKey = Optional.empty();
                rig.start();
            }
            case "cluster taken" ->
                rig.space.apply(
                        "{apiVersion: apps.kubeblocks.io/v1, kind: Cluster, metadata: {name: shop}, spec: {terminationPolicy: Delete}}");
            case "claim taken" -> rig.claim("{name: data-shop-proxy-0}");
            case "secret taken" ->
                rig.space.apply("{apiVersion: v1, kind: Secret, metadata: {name: shop-proxy-account-root}}");
            case "bad parameter" -> fields = "parameters: [{name: jobs, value: '2'}]";
            case "no consent" -> fields = "backupNamespace: " + rig.other.name();
            default -> fields = "";
        }
        rig.bringBack(fields);

        assertThat(cleanUp(rig.awaitEnd("back", OpsPhase.Failed, reason, words)))
                .isEqualTo("Nothing was created.");
        rig.space.all(Kind.CLUSTER).withoutLabel(Labels.OPS_UID).delete();
        rig.assertNothingExists();
    }

    @ParameterizedTest
    @ValueSource(strings = {"cancel", "failure", "changed snapshot"})
    void endingBeforeTheClusterExistsRemovesWhatWasMade(String how) {
        rig.describedBackup(rig.space, PHYSICAL, 1);
        rig.start("cannot-raise");
        rig.bringBack("");
        Job fill = rig.running();
        if (how.equals("changed snapshot")) {
            rig.describe(rig.space, "nightly", 3);
        }
        if (how.equals("failure")) {
            rig.fail(fill);
        } else if (!how.equals("cancel")) {
            rig.succeed(fill);
        }
        if (how.equals("cancel")) {
            rig.space.patch(Kind.OPS_REQUEST, "back", "spec: {cancel: true}");
        }

        OpsRequest ended = how.equals("cancel")
                ? rig.awaitEnd("back", OpsPhase.Cancelled, Reason.Cancelled)
                : rig.awaitEnd(
                        "back", OpsPhase.Failed, how.equals("failure") ? Reason.JobFailed : Reason.BackupChanged);
        assertThat(cleanUp(ended)).contains("The Cluster was not created");
        rig.assertNothingExists();
    }

    @Test
    void aCancelKeepsTheClaimsOnceACallToCreateTheClusterHasBeenSent() {
        rig.describedBackup(rig.space, PHYSICAL, 1);
        rig.start("cannot-raise");
        rig.bringBack("");
        rig.succeed(rig.running());
        rig.awaitRequest("back", Reason.ApiError, "clusters");
        rig.space.patch(Kind.OPS_REQUEST, "back", "spec: {cancel: true}");

        String cleanUp = cleanUp(rig.awaitEnd("back", OpsPhase.Cancelled, Reason.Cancelled));

        assertThat(rig.space.list(Kind.CLAIM)).singleElement().satisfies(claim -> {
            assertThat(Meta.terminating(claim)).isFalse();
            assertThat(cleanUp).contains("may still arrive", "claim " + Meta.name(claim), "Secret ");
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"BackupNotFound", "BackupUnusable"})
    void filledClaimsOutliveABackupThatGoesOrFails(Reason reason) {
        rig.describedBackup(rig.space, PHYSICAL, 1);
        rig.start("cannot-raise");
        rig.bringBack("");
        rig.succeed(rig.running());
        rig.awaitRequest("back", Reason.ApiError, "clusters");
        if (reason == Reason.BackupNotFound) {
            rig.space.delete(Kind.BACKUP, "nightly");
        } else {
            rig.space.setStatus(Kind.BACKUP, "nightly", "phase: Failed");
        }

        assertThat(cleanUp(rig.awaitEnd("back", OpsPhase.Failed, reason))).contains("may be the only copy");
        assertThat(rig.restoredClaims()).containsExactly("data-shop-db-0");
    }

    @Test
    void filledClaimsOutliveABackupOfAnotherNamespace() {
        rig.describedBackup(rig.other, PHYSICAL, 1);
        rig.consent();
        rig.start("cannot-raise");
        rig.bringBack("backupNamespace: " + rig.other.name());
        rig.succeed(rig.running());
        rig.awaitRequest("back", Reason.ApiError, "clusters");

        rig.other.delete(Kind.BACKUP, "nightly");

        assertThat(cleanUp(rig.awaitEnd("back", OpsPhase.Failed, Reason.ConsentMissing)))
                .contains("may be the only copy", "data-shop-db-0");
        assertThat(rig.restoredClaims()).containsExactly("data-shop-db-0");
        assertThat(rig.secrets()).contains("shop-db-account-root");
    }

    @Test
    void theFilledClaimStaysAndTheHalfFilledOneGoesWhenTheBackupGoesMidway() {
        rig.describedBackup(rig.space, PHYSICAL, 2);
        rig.bringBack("volumeRestorePolicy: Serial");
        rig.succeed(rig.running());
        rig.running();

        rig.space.delete(Kind.BACKUP, "nightly");

        assertThat(cleanUp(rig.awaitEnd("back", OpsPhase.Failed, Reason.BackupChanged)))
                .contains("may be the only copy");
        assertThat(rig.restoredClaims()).containsExactly("data-shop-db-0");
    }

    @Test
    void aClusterThatSomeoneElseCreatesMeanwhileFailsTheRequestAndKeepsItsSecrets() {
        rig.describedBackup(rig.space, PHYSICAL, 1);
        rig.bringBack("");
        rig.running();
        rig.space.apply(
                "{apiVersion: apps.kubeblocks.io/v1, kind: Cluster, metadata: {name: shop}, spec: {terminationPolicy: Delete}}");

        assertThat(cleanUp(
                        rig.awaitEnd("back", OpsPhase.Failed, Reason.NameTaken, "Someone else created Cluster shop")))
                .contains("do not trust");
        assertThat(rig.secrets()).hasSize(2);
    }

    @Test
    void theOperatorMayStopAtEveryWrite() {
        rig.describedBackup(rig.space, BOTH_STAGES, 1);
        rig.stop();
        rig.bringBack("");

        stopAt("cannot-record-plan", "cannot-create-secret", "cannot-create-restore", "cannot-record-restore");
        rig.start("cannot-record-Intended");
        rig.succeed(rig.running());
        stopAt("cannot-record-Intended", "cannot-raise");
        assertThat(rig.space.list(Kind.CLUSTER)).isEmpty();
        stopAt("cannot-record-Applied");
        String cluster = Meta.uid(rig.space.get(Kind.CLUSTER, "shop"));
        rig.settle();
        stopAt("cannot-create-load", "cannot-record-load");
        rig.start("cannot-record-end");
        rig.succeed(rig.running());
        stopAt("cannot-record-end");
        rig.start();

        assertThat(rig.awaitEnd("back", OpsPhase.Succeed, Reason.Completed)
                        .status()
                        .plan()
                        .workloadUid())
                .isEqualTo(cluster);
        assertThat(rig.space.list(Kind.RESTORE))
                .hasSize(2)
                .allMatch(restore -> restore.status().allActions().size() == 1);
    }

    /** For each: a new operator, which runs until the API server has denied it that write. */
    private void stopAt(String... faults) {
        for (String fault : faults) {
            rig.start(fault);
            rig.space.until(
                    "the write that " + fault,
                    () -> Optional.of(Rig.http(rig.operator.probePort(), "/metrics")
                                    .body())
                            .filter(metrics -> metrics.contains("result=\"403\"")));
        }
    }
}
