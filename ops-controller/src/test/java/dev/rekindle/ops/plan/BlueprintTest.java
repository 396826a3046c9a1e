package dev.rekindle.ops.plan;

import static dev.rekindle.ops.plan.Verdicts.assertRefused;
import static dev.rekindle.ops.plan.Verdicts.assertWaits;
import static dev.rekindle.ops.plan.Verdicts.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.peer.ComponentDefinition;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.EnvVar;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Cluster shop is restored from Backup nightly. Each test changes some of the inputs. */
class BlueprintTest {
    private static final String DATA = "componentDef: pg, volumeClaimTemplates: [{name: data, spec: {}}]";
    private static final String SHARDING =
            "shardings: [{name: part, shards: 2, shardingDef: hash, template: {replicas: 1, " + DATA + "}}]";
    private static final String TWO_SHARDS = "[{name: part-xq7, component: part-xq7}, {name: part-b2c, component: ''}]";

    private String restore = "";
    private String cluster = "componentSpecs: [{name: db, replicas: 2, " + DATA + "}]";
    private String part = "db";
    private String targets = "[{name: '', component: ''}]";
    private List<String> volumes = List.of("data");
    private boolean hasPostReady;
    private String passwords = "{\"db\": {\"root\": \"sealed\", \"kb_admin\": \"sealed\"}}";
    private String definition = "systemAccounts: [{name: kb_admin}, {name: root, initAccount: true}]";

    private OpsRequest request() {
        return Json.readYaml(
                "{metadata: {name: back, namespace: prod, uid: 01234567-89ab}, spec: {type: Restore, clusterName: shop, restore: {backupName: nightly, %s}}}"
                        .formatted(restore),
                OpsRequest.class);
    }

    private Verdict<Blueprint> blueprint() {
        OpsRequest request = request();
        String snapshot = Json.readYaml(
                        "{metadata: {name: old, namespace: prod}, spec: {%s}}".formatted(cluster), JsonNode.class)
                .toString();
        ClusterBackup backup = new ClusterBackup(
                "backup-uid",
                snapshot,
                passwords,
                part,
                List.of(Json.readYaml(targets, ClusterBackup.Target[].class)),
                volumes,
                hasPostReady,
                List.of());
        ClusterCopy copy =
                value(ClusterCopy.of(ClusterRestores.backup(request), snapshot, new ObjectKey("prod", "shop")));
        return Blueprint.of(
                request, backup, copy, Map.of("pg", Json.readYaml("{" + definition + "}", ComponentDefinition.class)));
    }

    private void useSharding() {
        cluster = SHARDING;
        part = "part";
        targets = TWO_SHARDS;
    }

    @Test
    void eachInstanceGetsOneRestoreForItsOwnClaim() {
        restore = "env: [{name: MODE, value: fast}], allowEmptyClaims: true";
        Blueprint blueprint = value(blueprint());

        assertThat(blueprint.instances().allClaims()).containsExactly("data-shop-db-0", "data-shop-db-1");
        assertThat(blueprint.fillings())
                .extracting(Meta::name)
                .containsExactly("01234567-shop-db-0-preparedata", "01234567-shop-db-1-preparedata");
        assertThat(blueprint.instances().warnings()).isEmpty();
        assertThat(blueprint.loads()).isEmpty();
        assertThat(blueprint.shards()).isEmpty();
        assertThat(blueprint.cluster().getMetadata().getLabels()).isEqualTo(Map.of(Labels.OPS_UID, "01234567-89ab"));

        RestoreSpec second = blueprint.fillings().get(1).getSpec();
        PrepareDataConfig.ClaimsTemplate claims = second.prepareDataConfig().volumeClaimsTemplate();
        assertThat(second.env()).extracting(EnvVar::getName).containsExactly("MODE");
        assertThat(second.allowEmptyClaims()).isTrue();
        assertThat(List.of(claims.startingIndex(), claims.replicas())).containsExactly(1, 1);
        assertThat(claims.templates().get(0).metadata().labels())
                .containsEntry(Labels.OPS_UID, "01234567-89ab")
                .containsEntry(Labels.POD_NAME, "shop-db-1")
                .containsEntry(Labels.CLAIM_TEMPLATE, "data");
    }

    @Test
    void aRestoreIsMarkedAsOneStageOnlyIfAnotherRunsThePostReadySteps() {
        assertThat(Meta.annotation(value(blueprint()).fillings().get(0), Labels.ONE_STAGE))
                .isEmpty();

        hasPostReady = true;
        assertThat(Meta.annotation(value(blueprint()).fillings().get(0), Labels.ONE_STAGE))
                .contains("01234567-shop-db-0-preparedata");
    }

    @Test
    void aComponentWithoutDataIsWarnedOfAndItsNamesMustBeFreeToo() {
        cluster = "componentSpecs: [{name: db, replicas: 1, %s}, {name: proxy, replicas: 1, %1$s}], %s"
                .formatted(DATA, SHARDING);
        passwords = "{\"db\": {\"root\": \"a\", \"kb_admin\": \"b\"}, \"proxy\": {\"root\": \"c\"}}";
        Blueprint blueprint = value(blueprint());

        assertThat(blueprint.instances().allClaims()).containsExactly("data-shop-db-0");
        assertThat(blueprint.instances().warnings())
                .containsExactly(
                        "The Backup holds no data of proxy, which starts empty.",
                        "The Backup holds no data of part, which starts empty.");
        assertThat(blueprint.claimNames()).containsExactly("data-shop-db-0", "data-shop-proxy-0");
        assertThat(blueprint.secretNames()).contains("shop-proxy-account-kb-admin");
        assertThat(blueprint.shardingDefinitions()).isEmpty();
        assertThat(blueprint.accounts())
                .extracting(Account::secretName, Account::provisioned)
                .containsExactly(
                        tuple("shop-db-account-kb-admin", true),
                        tuple("shop-db-account-root", true),
                        tuple("shop-proxy-account-root", false));
    }

    @Test
    void aVolumeWithoutAClaimAndAnAccountWithoutAPasswordAreWarnedOf() {
        volumes = List.of("data", "wal");
        passwords = "{\"db\": {\"root\": \"sealed\", \"undeclared\": \"sealed\"}}";
        Blueprint blueprint = value(blueprint());

        assertThat(blueprint.accounts()).extracting(Account::user).containsExactly("root");
        assertThat(blueprint.instances().warnings())
                .satisfiesExactly(
                        warning -> assertThat(warning).contains("volume wal, for which db has no claim template"),
                        warning -> assertThat(warning).contains("no password of account kb_admin in db"));
    }

    @Test
    void aSecretRefIsRemovedOnlyWhereTheBackupHoldsThePassword() {
        cluster =
                "componentSpecs: [{name: db, replicas: 1, %s, systemAccounts: [{name: root, secretRef: {name: other}}, {name: app, secretRef: {name: kept}}]}]"
                        .formatted(DATA);

        assertThat(Json.write(value(blueprint()).cluster())).contains("kept").doesNotContain("other");
    }

    @Test
    void aLogicalBackupFillsNoClaimAndIsLoadedIntoTheLeader() {
        volumes = List.of();
        hasPostReady = true;
        definition +=
                ", roles: [{name: primary, updatePriority: 2}, {name: secondary, updatePriority: 1}], lifecycleActions: {postProvision: {}}";
        Blueprint blueprint = value(blueprint());

        assertThat(blueprint.fillings()).isEmpty();
        assertThat(blueprint.instances().allInstances())
                .extracting(ScaleOutPlan.NewInstance::restoreName)
                .containsExactly("", "");
        assertThat(blueprint.accounts()).extracting(Account::provisioned).containsOnly(false);
        assertThat(blueprint.loads())
                .containsExactly(new NewClusterPlan.Load(
                        "db",
                        null,
                        "primary",
                        "shop-db-account-root",
                        false,
                        List.of(),
                        true,
                        "01234567-shop-db-postready",
                        null));
    }

    @Test
    void theRequestsServiceAccountReachesTheRestoresOfBothStages() {
        hasPostReady = true;
        restore = "serviceAccountName: worker";
        Blueprint blueprint = value(blueprint());

        assertThat(blueprint.fillings())
                .extracting(filling -> filling.getSpec().serviceAccountName())
                .containsExactly("worker", "worker");
        assertThat(ClusterRestores.loading(request(), blueprint.loads().get(0), request())
                        .getSpec()
                        .serviceAccountName())
                .isEqualTo("worker");
    }

    @Test
    void aCopyForEachPodIsLoadedWhateverThePodsRole() {
        hasPostReady = true;
        targets = "[{name: all, component: db, copyPerPod: true}]";
        definition += ", roles: [{name: primary}]";

        assertThat(value(blueprint()).loads())
                .extracting(
                        NewClusterPlan.Load::role,
                        NewClusterPlan.Load::copyPerPod,
                        NewClusterPlan.Load::sourceTargetName)
                .containsExactly(tuple(null, true, "all"));
    }

    @Test
    void eachTargetGoesIntoAShardOfItsOldName() {
        useSharding();
        passwords = "{\"part\": {\"root\": \"sealed\"}}";
        Blueprint blueprint = value(blueprint());

        assertThat(blueprint.shards()).extracting(Meta::name).containsExactly("shop-part-xq7", "shop-part-b2c");
        assertThat(blueprint.shards().get(0).getMetadata().getLabels())
                .containsEntry(Labels.SHARDING_NAME, "part")
                .containsEntry(Labels.COMPONENT_NAME, "part-xq7");
        assertThat(blueprint.instances().allClaims()).containsExactly("data-shop-part-xq7-0", "data-shop-part-b2c-0");
        assertThat(blueprint.fillings())
                .extracting(filling -> filling.getSpec().backup().sourceTargetName())
                .containsExactly("part-xq7", "part-b2c");
        assertThat(blueprint.shardingDefinitions()).containsExactly("hash");
        assertThat(blueprint.accounts()).extracting(Account::secretName).containsExactly("shop-part-root");
    }

    @Test
    void aBackupOfSomeShardsIsRefused() {
        useSharding();
        cluster = SHARDING.replace("shards: 2", "shards: 3");

        assertRefused(blueprint(), Reason.SourceTargetAmbiguous, "has 3 shards, but Backup prod/nightly holds 2");
    }

    @Test
    void shardsWhoseNamesCannotBeKnownAreRefused() {
        useSharding();
        targets = TWO_SHARDS.replace("part-b2c", "second");
        assertRefused(blueprint(), Reason.UnsupportedField, "does not name its shards");

        useSharding();
        cluster = SHARDING.replace("shards: 2", "shards: 2, shardTemplates: [{name: big}]");
        assertRefused(blueprint(), Reason.UnsupportedField, "has shardTemplates");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[]",
                "[{name: a, component: gone}]",
                "[{name: a, component: db}, {name: b, component: db}]",
                "[{name: a, component: db}, {name: b, component: gone}]"
            })
    void everyTargetNeedsAComponentOfItsOwn(String unfit) {
        targets = unfit;

        assertRefused(blueprint(), Reason.SourceTargetAmbiguous, "its Cluster has db. Each target needs a component");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            replicas: 0, DATA                                                     | NothingToRestore | Component db has no replicas
            replicas: 1, componentDef: pg, volumeClaimTemplates: [{name: logs}]   | NothingToRestore | Instance shop-db-0 has none of the Backup's volumes (data)
            replicas: 129, DATA                                                   | LimitExceeded    | 129 instances to restore, and the limit is 128
            replicas: 2, flatInstanceOrdinal: true, instances: [{name: a}], DATA  | UnsupportedField | has flatInstanceOrdinal and instance templates
            """)
    void aComponentThatCannotTakeTheDataIsRefused(String component, Reason reason, String words) {
        cluster = "componentSpecs: [{name: db, %s}]".formatted(component.replace("DATA", DATA));

        assertRefused(blueprint(), reason, words);
    }

    @Test
    void aBackupThatWouldLeaveTheClusterEmptyIsRefused() {
        volumes = List.of();

        assertRefused(
                blueprint(), Reason.NothingToRestore, "Backup prod/nightly fills no volume and has no postReady step");
    }

    @Test
    void aMissingComponentDefinitionIsAwaited() {
        cluster = cluster.replace("componentDef: pg", "componentDef: pg-12");

        assertWaits(blueprint(), Reason.DefinitionNotFound, "ComponentDefinition \"pg-12\"");
    }

    @Test
    void unreadablePasswordsAreRefusedWithoutBeingQuoted() {
        passwords = "hunter2";

        assertRefused(blueprint(), Reason.BackupUnusable, Labels.ENCRYPTED_ACCOUNTS, "is not JSON");
        assertThat(blueprint().obstacle().orElseThrow().message()).doesNotContain("hunter2");
    }

    @Test
    void theDigestChangesWithTheClusterAndWithTheAccounts() {
        String first = value(blueprint()).digest();
        assertThat(value(blueprint()).digest()).isEqualTo(first);

        cluster = cluster.replace("replicas: 2", "replicas: 3");
        String second = value(blueprint()).digest();
        passwords = "";
        assertThat(List.of(first, second, value(blueprint()).digest())).doesNotHaveDuplicates();
    }
}
