package dev.rekindle.ops.plan;

import static dev.rekindle.ops.plan.Verdicts.assertRefused;
import static dev.rekindle.ops.plan.Verdicts.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.peer.ComponentDefinition;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.SourcePodPolicy;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScaleOutPlannerTest {
    private static final String DB = "name: db, replicas: 1, volumeClaimTemplates: [{name: data}, {name: logs}]";
    private static final String FROM_NIGHTLY =
            "{componentName: db, scaleOut: {replicaChanges: 2, fromBackup: {name: nightly}}}";
    private static final BackupContents DATA = new BackupContents("backup-uid", List.of("data"), false);

    private static ClusterWorkload cluster(String components, String definitionOfDb) {
        return new ClusterWorkload(
                Json.readYaml(
                        "{metadata: {name: shop, uid: cluster-uid}, spec: {componentSpecs: [{%s}]}}"
                                .formatted(components),
                        GenericKubernetesResource.class),
                Map.of("db", Json.readYaml("{" + definitionOfDb + "}", ComponentDefinition.class)));
    }

    private static ScaleOutPlanner planner(String scalings, Workload workload) {
        return new ScaleOutPlanner(
                Json.readYaml(
                        "{metadata: {name: grow, namespace: prod, uid: 01234567-89ab}, spec: {clusterName: shop, horizontalScaling: [%s]}}"
                                .formatted(scalings),
                        OpsRequest.class),
                workload);
    }

    private static ScaleOutPlanner planner(String components) {
        return planner(FROM_NIGHTLY, cluster(components, ""));
    }

    private static Verdict<ScaleOutPlan> plan(ScaleOutPlanner planner, BackupContents... contents) {
        return planner.plan(value(planner.growths()), List.of(contents));
    }

    private static List<Restore> restores(ScaleOutPlanner planner, BackupContents... contents) {
        ScaleOutPlan plan = value(plan(planner, contents));
        return planner.restores(plan, value(planner.stillHolds(plan)));
    }

    @Test
    void thePlanPinsTheWorkloadTheBackupAndTheClaimsOfTheRestoredVolumes() {
        ScaleOutPlanner planner = planner(DB);
        ScaleOutPlan plan = value(plan(planner, DATA));

        assertThat(plan.workloadUid()).isEqualTo("cluster-uid");
        assertThat(plan.parts())
                .extracting(
                        ScaleOutPlan.Part::fromReplicas, ScaleOutPlan.Part::toReplicas, ScaleOutPlan.Part::backupUid)
                .containsExactly(tuple(1, 3, "backup-uid"));
        assertThat(plan.allClaims()).containsExactly("data-shop-db-1", "data-shop-db-2");
        assertThat(plan.warnings()).isEmpty();
        assertThat(ScaleOutPlanner.unrestoredClaims(plan, value(planner.growths())))
                .containsExactly("logs-shop-db-1", "logs-shop-db-2");
    }

    @Test
    void eachNewInstanceGetsARestoreOfItsOwnOrdinal() {
        List<Restore> restores = restores(planner(DB), DATA);
        PrepareDataConfig second = restores.get(1).getSpec().prepareDataConfig();

        assertThat(restores)
                .extracting(Meta::name)
                .containsExactly("01234567-shop-db-1-preparedata", "01234567-shop-db-2-preparedata");
        assertThat(restores).allMatch(restore -> Meta.controlledBy(restore, "01234567-89ab"));
        assertThat(second.volumeClaimsTemplate().startingIndex()).isEqualTo(2);
        assertThat(second.volumeClaimsTemplate().templates())
                .extracting(PrepareDataConfig.ClaimSpec::volumeSource)
                .containsExactly("data");
        assertThat(second.requiredPolicyForAllPodSelection())
                .isEqualTo(new SourcePodPolicy(SourcePodPolicy.Mapping.OneToOne, null));
    }

    @Test
    void theRequestsChoicesReachTheRestore() {
        String choices =
                "name: log, namespace: other, sourceTargetName: shard-a, sourcePodName: old-0, restorePointInTime: '2026-03-05T22:00:00+08:00', restoreEnv: [{name: MODE}], allowEmptyClaims: true";
        RestoreSpec spec = restores(planner(FROM_NIGHTLY.replace("name: nightly", choices), cluster(DB, "")), DATA)
                .get(0)
                .getSpec();

        assertThat(spec.backup()).isEqualTo(new RestoreSpec.BackupRef("log", "other", "shard-a"));
        assertThat(spec.restoreTime()).isEqualTo("2026-03-05T14:00:00Z");
        assertThat(spec.env()).extracting(EnvVar::getName).containsExactly("MODE");
        assertThat(spec.allowEmptyClaims()).isTrue();
        assertThat(spec.prepareDataConfig().requiredPolicyForAllPodSelection())
                .isEqualTo(new SourcePodPolicy(SourcePodPolicy.Mapping.OneToMany, new SourcePodPolicy.Source("old-0")));
    }

    @Test
    void eachComponentReadsItsOwnBackup() {
        String cache =
                "{componentName: cache, scaleOut: {replicaChanges: 1, fromBackup: {name: hourly, namespace: ''}}}";
        ScaleOutPlanner planner =
                planner(FROM_NIGHTLY + ", " + cache, cluster(DB.replace("db", "cache") + "}, {" + DB, ""));

        assertThat(restores(planner, DATA, DATA))
                .extracting(restore -> restore.getSpec().backup().key().toString())
                .containsExactly("prod/nightly", "prod/nightly", "prod/hourly");
    }

    @Test
    void theLimitOnInstancesIsForTheWholeRequest() {
        String many = FROM_NIGHTLY.replace("2", "65");
        ScaleOutPlanner planner = planner(
                many + ", " + many.replace("db", "cache"), cluster(DB + "}, {" + DB.replace("db", "cache"), ""));

        assertRefused(planner.growths(), Reason.LimitExceeded, "adds 130 instances", "limit is 128");
    }

    @Test
    void anInstanceThatWouldStartEmptyIsRefused() {
        assertRefused(
                plan(planner(DB), new BackupContents("dump", List.of(), true)),
                Reason.NothingToRestore,
                "Backup prod/nightly holds the volumes: none",
                "Instance shop-db-1 has: data, logs");
    }

    @Test
    void whatMayLeaveANewReplicaWithoutTheBackupsDataIsWarnedOf() {
        ScaleOutPlanner planner = planner(FROM_NIGHTLY, cluster(DB, "lifecycleActions: {dataDump: {}, dataLoad: {}}"));

        assertThat(value(plan(planner, new BackupContents("uid", List.of("data", "wal"), true)))
                        .warnings())
                .satisfiesExactly(
                        warning -> assertThat(warning).contains("has postReady steps, and a scale-out runs none"),
                        warning -> assertThat(warning).contains("volume wal, for which db has no claim template"),
                        warning -> assertThat(warning).contains("has dataDump and dataLoad actions"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            replicas: 1   | replicas: 2
            replicas: 1   | replicas: 1, offlineInstances: [shop-db-2]
            {name: data}  | {name: data, persistentVolumeClaimName: renamed}
            name: db      | name: renamed
            """)
    void aPlanNoLongerHoldsOnceTheNewInstancesOrClaimsWouldDiffer(String before, String after) {
        ScaleOutPlan plan = value(plan(planner(DB), DATA));

        assertRefused(
                planner(DB.replace(before, after)).stillHolds(plan),
                Reason.WorkloadChanged,
                "Someone else scaled Cluster shop");
    }

    @Test
    void aPlanSurvivesAnUnrelatedEditAndRecognisesItsOwnResult() {
        ScaleOutPlan plan = value(plan(planner(DB), DATA));

        assertThat(planner(DB + ", serviceVersion: '17'").stillHolds(plan).obstacle())
                .isEmpty();
        assertThat(planner(DB).isAt(plan, ScaleOutPlan.Part::shapeAfter)).isFalse();
        assertThat(planner(DB.replace("replicas: 1", "replicas: 3")).isAt(plan, ScaleOutPlan.Part::shapeAfter))
                .isTrue();
    }
}
