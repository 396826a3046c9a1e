package dev.rekindle.system.clusterrestore;

import static dev.rekindle.system.rig.ApiRig.LOGICAL;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static dev.rekindle.system.rig.NewClusterRig.BOTH_STAGES;
import static dev.rekindle.system.rig.NewClusterRig.cleanUp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.deploy.Main;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.LostCluster;
import dev.rekindle.system.rig.NewClusterRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.testbed.KubeBlocksStandIn;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** OpsRequests of type Restore. The test plays the Jobs, and a stand-in plays KubeBlocks. */
class NewClusterIT {
    @RegisterExtension
    final NewClusterRig rig = new NewClusterRig();

    @Test
    void thePlanNamesTheClaimsThatTheOperatorThenFillsAndShowsNoPassword(@TempDir Path folder) throws IOException {
        rig.describedBackup(rig.space, BOTH_STAGES, 2);
        Path manifest = Files.writeString(
                folder.resolve("back.yaml"),
                "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: back}, spec: {type: Restore, clusterName: shop, restore: {backupName: nightly}}}");
        StringWriter out = new StringWriter();

        int exit = Main.commandLine()
                .setOut(new PrintWriter(out, true))
                .execute(
                        "plan",
                        "-f",
                        manifest.toString(),
                        "--datasafed-image=",
                        "--account-key-secret=" + rig.other.name() + "/kubeblocks",
                        "--kubeconfig=" + rig.shared.cluster.kubeconfig(),
                        "-n",
                        rig.space.name());

        assertThat(exit).as(out.toString()).isZero();
        rig.assertNothingExists();
        rig.bringBack("");
        rig.running(2);
        assertThat(out.toString())
                .contains(rig.restoredClaims())
                .contains("proxy")
                .doesNotContain(LostCluster.PASSWORD);
    }

    @Test
    void secretsThenClaimsThenTheClusterThenTheLoad() {
        rig.describedBackup(rig.space, BOTH_STAGES, 2);
        rig.bringBack("env: [{name: MODE, value: fast}]");

        List<Job> fills = rig.running(2);
        assertThat(rig.secrets()).containsExactly("shop-db-account-kb-admin", "shop-db-account-root");
        assertThat(rig.restoredClaims()).containsExactly("data-shop-db-0", "data-shop-db-1");
        rig.succeed(fills.get(0));
        rig.awaitSettled(Meta.controller(fills.get(0)).orElseThrow().getName());
        assertThat(rig.space.list(Kind.CLUSTER)).isEmpty();
        rig.succeed(fills.get(1));
        rig.runCluster();

        Job load = rig.running();
        Restore loading =
                rig.space.get(Kind.RESTORE, Meta.controller(load).orElseThrow().getName());
        assertThat(Meta.controller(loading).orElseThrow().getUid())
                .isEqualTo(Meta.uid(rig.space.get(Kind.COMPONENT, "shop-db")));
        assertThat(loading.getSpec().readyConfig().connectionCredential().secretName())
                .isEqualTo("shop-db-account-root");
        assertThat(ApiRig.env(load))
                .containsEntry("DP_TARGET_CLUSTER_TOPOLOGY", "pair")
                .containsEntry("MODE", "fast")
                .containsEntry("DP_DB_HOST", "shop-db-1.shop-db-headless");
        assertThat(rig.space.get(Kind.OPS_REQUEST, "back").status().phase()).isEqualTo(OpsPhase.Running);
        rig.succeed(load);

        OpsRequest done = rig.awaitEnd("back", OpsPhase.Succeed, Reason.Completed, "Cluster shop is Running");
        assertThat(done.status().plan().warnings())
                .containsExactly("The Backup holds no data of proxy, which starts empty.");
        assertThat(LostCluster.password(rig.space, "shop-db-account-root")).isEqualTo(LostCluster.PASSWORD);
        assertThat(LostCluster.password(rig.space, "shop-db-account-kb-admin")).isEqualTo(LostCluster.OTHER_PASSWORD);
        assertThat(rig.space
                        .get(Kind.SECRET, "shop-db-account-root")
                        .getMetadata()
                        .getAnnotations())
                .containsEntry("apps.kubeblocks.io/system-account-provisioned", "true");
        String page = rig.space.until(
                "the request's page",
                () -> Optional.of(Rig.http(rig.operator.httpPort(), "/requests/" + rig.space.name() + "/back")
                                .body())
                        .filter(text -> text.contains("Succeed")));
        assertThat(page).contains("Restore of Cluster shop", Meta.name(loading), "shop-db-account-root");
        assertThat(page + Json.write(done) + Json.write(rig.space.list(Kind.EVENT)))
                .doesNotContain(LostCluster.PASSWORD, LostCluster.ENCRYPTED);
    }

    @Test
    void aLogicalBackupFillsNoClaimAndAFailedLoadIsNamed() {
        rig.describedBackup(rig.space, LOGICAL, 1);
        rig.bringBack("deferPostReadyUntilClusterRunning: true");
        rig.space.await(Kind.CLUSTER, "shop", cluster -> true);
        new KubeBlocksStandIn(rig.space).sync();
        rig.markReady("shop-db-0");
        new KubeBlocksStandIn(rig.space).sync();

        rig.awaitRequest("back", Reason.WorkloadNotReady, "Waiting for Cluster shop to be Running");
        assertThat(rig.space.list(Kind.RESTORE)).isEmpty();
        assertThat(rig.space
                        .get(Kind.SECRET, "shop-db-account-root")
                        .getMetadata()
                        .getAnnotations())
                .as("not provisioned")
                .isEmpty();
        rig.settle();
        rig.fail(rig.running());

        assertThat(cleanUp(rig.awaitEnd("back", OpsPhase.Failed, Reason.JobFailed)))
                .contains("nothing is removed", "postReady steps of db did not complete");
        assertThat(rig.space.find(Kind.CLUSTER, "shop")).isPresent();
        assertThat(rig.secrets()).contains("shop-db-account-root");
    }

    @Test
    void aReplayThatRunsInThePodFollowsItsBase() {
        rig.backup(rig.space, "base", PHYSICAL, "");
        rig.backup(
                rig.space,
                "nightly",
                LOGICAL.replace("Full", "Continuous"),
                "timeRange: {start: '2026-03-05T11:00:00Z', end: '2026-03-05T15:00:00Z'}");
        rig.describe(rig.space, "base", 1);
        rig.describe(rig.space, "nightly", 3);
        rig.bringBack("restorePointInTime: 'Mar 05,2026 22:00:00 UTC+0800'");

        assertThat(ApiRig.env(rig.running())).containsEntry("DP_BACKUP_NAME", "base");
        rig.succeed(rig.running());
        rig.runCluster();
        assertThat(ApiRig.env(rig.running()))
                .containsEntry("DP_BACKUP_NAME", "nightly")
                .containsEntry("DP_RESTORE_TIME", "2026-03-05T14:00:00Z");
        rig.succeed(rig.running());
        rig.awaitEnd("back", OpsPhase.Succeed, Reason.Completed);
    }

    @Test
    void eachTargetGoesIntoExactlyOneShard() {
        rig.shardedBackup(2);
        rig.bringBack("volumeRestorePolicy: Serial");

        for (String shard : List.of("part-xq7", "part-b2c")) {
            Job fill = rig.running();
            assertThat(ApiRig.env(fill).get("DP_BACKUP_BASE_PATH")).endsWith("/" + shard);
            assertThat(Pods.claimNames(fill.getSpec().getTemplate().getSpec()))
                    .containsExactly("data-shop-" + shard + "-0");
            assertThat(rig.space.list(Kind.COMPONENT)).isEmpty();
            rig.succeed(fill);
        }
        rig.runCluster();
        List<Job> loads = rig.running(2);
        assertThat(loads)
                .extracting(
                        job -> ApiRig.env(job).get("DP_TARGET_RELATIVE_PATH"),
                        job -> ApiRig.env(job).get("DP_DB_HOST"))
                .containsExactlyInAnyOrder(
                        tuple("part-xq7", "shop-part-xq7-0.shop-part-xq7-headless"),
                        tuple("part-b2c", "shop-part-b2c-0.shop-part-b2c-headless"));
        loads.forEach(rig::succeed);

        rig.awaitEnd("back", OpsPhase.Succeed, Reason.Completed);
        assertThat(LostCluster.password(rig.space, "shop-part-root")).isEqualTo(LostCluster.PASSWORD);
    }

    @Test
    void consentBringsTheClusterAndItsPasswordsToAnotherNamespace() {
        rig.describedBackup(rig.other, PHYSICAL, 1);
        rig.consent();
        rig.bringBack("backupNamespace: " + rig.other.name());

        rig.succeed(rig.running());
        rig.runCluster();

        rig.awaitEnd("back", OpsPhase.Succeed, Reason.Completed);
        assertThat(LostCluster.password(rig.space, "shop-db-account-root")).isEqualTo(LostCluster.PASSWORD);
        assertThat(rig.other.list(Kind.CLUSTER)).isEmpty();
    }
}
