package dev.rekindle.system;

import static dev.rekindle.system.ApiRig.LOGICAL;
import static dev.rekindle.system.ApiRig.PHYSICAL;
import static dev.rekindle.system.ApiRig.SCRIPT;
import static dev.rekindle.system.ApiRig.VOLUME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.deploy.Main;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.testbed.KubeBlocksStandIn;
import dev.rekindle.testbed.Space;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** OpsRequests of type Restore. The test plays the Jobs, and a stand-in plays KubeBlocks. */
class NewClusterIT {
    private static final String BOTH_STAGES =
            "backupType: Full, restore: {prepareData: %s, postReady: [{job: %1$s}]}".formatted(SCRIPT);
    private static final String ACCOUNTS =
            "{root: '%s', kb_admin: '%s', stray: '%1$s'}".formatted(LostCluster.ENCRYPTED, LostCluster.OTHER_ENCRYPTED);

    @RegisterExtension
    final OpsRig rig = new OpsRig();

    @BeforeEach
    void start() {
        rig.space.apply("""
                {apiVersion: apps.kubeblocks.io/v1, kind: ComponentDefinition, metadata: {name: '%{namespace}'}, spec: {
                  runtime: {containers: [{name: db, image: db}]}, systemAccounts: [{name: kb_admin}, {name: root, initAccount: true}],
                  roles: [{name: follower, updatePriority: 1}, {name: leader, updatePriority: 2}]}}""");
        LostCluster.giveKey(rig, LostCluster.KEY);
    }

    private String part(int replicas) {
        return "componentDef: %s, serviceVersion: 15.4.0, replicas: %d, volumeClaimTemplates: [{name: data, spec: %s}]"
                .formatted(rig.space.name(), replicas, VOLUME);
    }

    private void backup(Space in, String actionSet, int replicas) {
        rig.backup(in, "nightly", actionSet, "");
        describe(in, "nightly", replicas);
    }

    private void describe(Space in, String backup, int replicas) {
        LostCluster.describe(
                in,
                backup,
                Labels.COMPONENT_NAME + ": db",
                "terminationPolicy: Delete, topology: pair, componentSpecs: [{name: db, %s}, {name: proxy, %s}]"
                        .formatted(part(replicas), part(1)),
                "db: " + ACCOUNTS);
    }

    private void request(String fields) {
        LostCluster.request(rig.space, "back", "shop", "backupName: nightly, " + fields);
    }

    private void runCluster() {
        rig.space.await(Kind.CLUSTER, "shop", cluster -> true);
        rig.settle();
    }

    private List<String> secrets() {
        return rig.space.list(Kind.SECRET).stream().map(Meta::name).toList();
    }

    private void assertNothingExists() {
        assertThat(rig.space.list(Kind.CLUSTER)).isEmpty();
        assertThat(rig.restoredClaims()).isEmpty();
        assertThat(rig.space.list(Kind.SECRET))
                .noneMatch(secret -> Meta.label(secret, Labels.OPS_UID).isPresent());
    }

    private static String cleanUp(OpsRequest request) {
        return Conditions.find(request.status().conditions(), Conditions.CLEANED_UP)
                .orElseThrow()
                .getMessage();
    }

    @Test
    void thePlanNamesTheClaimsThatTheOperatorThenFillsAndShowsNoPassword(@TempDir Path folder) throws IOException {
        backup(rig.space, BOTH_STAGES, 2);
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
        assertNothingExists();
        request("");
        rig.running(2);
        assertThat(out.toString())
                .contains(rig.restoredClaims())
                .contains("proxy")
                .doesNotContain(LostCluster.PASSWORD);
    }

    @Test
    void secretsThenClaimsThenTheClusterThenTheLoad() {
        backup(rig.space, BOTH_STAGES, 2);
        request("env: [{name: MODE, value: fast}]");

        List<Job> fills = rig.running(2);
        assertThat(secrets()).containsExactly("shop-db-account-kb-admin", "shop-db-account-root");
        assertThat(rig.restoredClaims()).containsExactly("data-shop-db-0", "data-shop-db-1");
        rig.succeed(fills.get(0));
        rig.awaitSettled(Meta.controller(fills.get(0)).orElseThrow().getName());
        assertThat(rig.space.list(Kind.CLUSTER)).isEmpty();
        rig.succeed(fills.get(1));
        runCluster();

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
        backup(rig.space, LOGICAL, 1);
        request("deferPostReadyUntilClusterRunning: true");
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
        assertThat(secrets()).contains("shop-db-account-root");
    }

    @Test
    void aReplayThatRunsInThePodFollowsItsBase() {
        rig.backup(rig.space, "base", PHYSICAL, "");
        rig.backup(
                rig.space,
                "nightly",
                LOGICAL.replace("Full", "Continuous"),
                "timeRange: {start: '2026-03-05T11:00:00Z', end: '2026-03-05T15:00:00Z'}");
        describe(rig.space, "base", 1);
        describe(rig.space, "nightly", 3);
        request("restorePointInTime: 'Mar 05,2026 22:00:00 UTC+0800'");

        assertThat(ApiRig.env(rig.running())).containsEntry("DP_BACKUP_NAME", "base");
        rig.succeed(rig.running());
        runCluster();
        assertThat(ApiRig.env(rig.running()))
                .containsEntry("DP_BACKUP_NAME", "nightly")
                .containsEntry("DP_RESTORE_TIME", "2026-03-05T14:00:00Z");
        rig.succeed(rig.running());
        rig.awaitEnd("back", OpsPhase.Succeed, Reason.Completed);
    }

    private void shardedBackup(int shards) {
        Function<String, String> target =
                name -> "{name: %s, podSelector: {matchLabels: {%s: %1$s}}}".formatted(name, Labels.COMPONENT_NAME);
        rig.backup(
                BOTH_STAGES,
                "target: null, targets: [%s, %s]".formatted(target.apply("part-xq7"), target.apply("part-b2c")));
        LostCluster.describe(
                rig.space,
                "nightly",
                Labels.SHARDING_NAME + ": part",
                "terminationPolicy: Delete, shardings: [{name: part, shards: %d, shardingDef: %s, template: {name: part, %s}}]"
                        .formatted(shards, rig.space.name(), part(1)),
                "part: {root: '%s'}, part-xq7: {root: '%1$s'}, part-b2c: {root: '%1$s'}"
                        .formatted(LostCluster.ENCRYPTED));
    }

    @Test
    void eachTargetGoesIntoExactlyOneShard() {
        shardedBackup(2);
        request("volumeRestorePolicy: Serial");

        for (String shard : List.of("part-xq7", "part-b2c")) {
            Job fill = rig.running();
            assertThat(ApiRig.env(fill).get("DP_BACKUP_BASE_PATH")).endsWith("/" + shard);
            assertThat(Pods.claimNames(fill.getSpec().getTemplate().getSpec()))
                    .containsExactly("data-shop-" + shard + "-0");
            assertThat(rig.space.list(Kind.COMPONENT)).isEmpty();
            rig.succeed(fill);
        }
        runCluster();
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
            shardedBackup(fault.equals("shard missing") ? 3 : 2);
        } else {
            backup(rig.space, fault.equals("bad parameter") ? LOGICAL : PHYSICAL, 1);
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
        request(fields);

        assertThat(cleanUp(rig.awaitEnd("back", OpsPhase.Failed, reason, words)))
                .isEqualTo("Nothing was created.");
        rig.space.all(Kind.CLUSTER).withoutLabel(Labels.OPS_UID).delete();
        assertNothingExists();
    }

    @Test
    void consentBringsTheClusterAndItsPasswordsToAnotherNamespace() {
        backup(rig.other, PHYSICAL, 1);
        rig.consent();
        request("backupNamespace: " + rig.other.name());

        rig.succeed(rig.running());
        runCluster();

        rig.awaitEnd("back", OpsPhase.Succeed, Reason.Completed);
        assertThat(LostCluster.password(rig.space, "shop-db-account-root")).isEqualTo(LostCluster.PASSWORD);
        assertThat(rig.other.list(Kind.CLUSTER)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"cancel", "failure", "changed snapshot", "cancel after the intent"})
    void endingBeforeTheClusterExistsRemovesWhatWasMade(String how) {
        backup(rig.space, PHYSICAL, 1);
        rig.start("cannot-raise");
        request("");
        Job fill = rig.running();
        if (how.equals("changed snapshot")) {
            describe(rig.space, "nightly", 3);
        }
        if (how.equals("failure")) {
            rig.fail(fill);
        } else if (!how.equals("cancel")) {
            rig.succeed(fill);
        }
        if (how.equals("cancel after the intent")) {
            rig.awaitRequest("back", Reason.ApiError, "clusters");
        }
        if (how.startsWith("cancel")) {
            rig.space.patch(Kind.OPS_REQUEST, "back", "spec: {cancel: true}");
        }

        OpsRequest ended = how.startsWith("cancel")
                ? rig.awaitEnd("back", OpsPhase.Cancelled, Reason.Cancelled)
                : rig.awaitEnd(
                        "back", OpsPhase.Failed, how.equals("failure") ? Reason.JobFailed : Reason.BackupChanged);
        assertThat(cleanUp(ended)).contains("The Cluster was not created");
        assertNothingExists();
    }

    @Test
    void filledClaimsOutliveABackupThatGoes() {
        backup(rig.space, PHYSICAL, 1);
        rig.start("cannot-raise");
        request("");
        rig.succeed(rig.running());
        rig.awaitRequest("back", Reason.ApiError, "clusters");
        rig.space.delete(Kind.BACKUP, "nightly");

        assertThat(cleanUp(rig.awaitEnd("back", OpsPhase.Failed, Reason.BackupNotFound)))
                .contains("may be the only copy");
        assertThat(rig.restoredClaims()).containsExactly("data-shop-db-0");
    }

    @Test
    void aClusterThatSomeoneElseCreatesMeanwhileFailsTheRequestAndKeepsItsSecrets() {
        backup(rig.space, PHYSICAL, 1);
        request("");
        rig.running();
        rig.space.apply(
                "{apiVersion: apps.kubeblocks.io/v1, kind: Cluster, metadata: {name: shop}, spec: {terminationPolicy: Delete}}");

        assertThat(cleanUp(
                        rig.awaitEnd("back", OpsPhase.Failed, Reason.NameTaken, "Someone else created Cluster shop")))
                .contains("do not trust");
        assertThat(secrets()).hasSize(2);
    }

    @Test
    void theOperatorMayStopAtEveryWrite() {
        backup(rig.space, BOTH_STAGES, 1);
        rig.stop();
        request("");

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
