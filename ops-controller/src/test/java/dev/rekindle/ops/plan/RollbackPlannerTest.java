package dev.rekindle.ops.plan;

import static dev.rekindle.ops.plan.Verdicts.assertRefused;
import static dev.rekindle.ops.plan.Verdicts.assertWaits;
import static dev.rekindle.ops.plan.Verdicts.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.RollbackPlan;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.ops.internal.Operations;
import dev.rekindle.ops.plan.internal.ClaimQuotas;
import dev.rekindle.ops.plan.internal.RollbackPlanner;
import dev.rekindle.ops.plan.internal.StatefulSetClaims;
import dev.rekindle.ops.plan.internal.SwitchRules;
import dev.rekindle.ops.plan.internal.UndoPlanner;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RollbackPlannerTest {
    private static final RollbackQuestions.Origin OWN =
            new RollbackQuestions.Origin(Optional.empty(), Optional.empty(), true, true, Optional.empty());
    private static final String FROM_LOG = "fromBackup: {name: log, restorePointInTime: '2026-03-01 15:02:00+01'}";

    private final Map<String, PersistentVolumeClaim> claims = new HashMap<>();
    private final StatefulSet set = Json.readYaml("""
        metadata: {name: db, uid: set-uid}
        spec:
          replicas: 2
          selector: {matchLabels: {app: db}}
          template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db}]}}
          volumeClaimTemplates:
            - metadata: {name: data}
              spec: {dataSourceRef: {kind: Any, name: any}, resources: {requests: {storage: 1Gi}}}
        """, StatefulSet.class);

    private void claim(String name, String size, String metadata) {
        claims.put(name, Json.readYaml("""
            {metadata: {name: %1$s, uid: uid-of-%1$s, %3$s}, spec: {volumeName: pv-of-%1$s, storageClassName: fast, resources: {requests: {storage: %2$s}}},
             status: {phase: Bound, capacity: {storage: %2$s}}}""".formatted(name, size, metadata), PersistentVolumeClaim.class));
    }

    private void setAside(String from, String at) {
        claim(
                from + "-aside-" + at,
                "1Gi",
                "labels: {rekindle.dev/set-aside-by: back, rekindle.dev/set-aside-at: '%s'}, annotations: {rekindle.dev/set-aside-from: %s}"
                        .formatted(at, from));
    }

    private static OpsRequest request(String spec) {
        return Json.readYaml(
                "{metadata: {name: r, namespace: prod, uid: 01234567-89ab}, spec: {type: Rollback, %s}}"
                        .formatted(spec),
                OpsRequest.class);
    }

    private RollbackPlanner planner(String rollback) {
        return new RollbackPlanner(
                request("statefulSetName: db, rollback: {" + rollback + "}"), new StatefulSetClaims(set, claims));
    }

    private Verdict<ScaleOutPlan> plan(String rollback, RollbackQuestions.Origin origin, String... volumes) {
        RollbackPlanner planner = planner(rollback);
        return Verdict.unless(planner.objectionToWorkload(), planner)
                .then(valid -> valid.plan(new BackupContents("uid", List.of(volumes), false), origin));
    }

    private Verdict<ScaleOutPlan> undo() {
        RollbackPlanner planner = planner("undo: back");
        return new UndoPlanner(planner.request(), planner.workload()).plan();
    }

    @Test
    void everyInstanceIsStagedAtItsExpandedSizeAndLeftOversAreSetAside() {
        claim("data-db-0", "3Gi", "");
        claim("data-db-1", "1Gi", "");
        claim("data-db-5", "9Gi", "");
        claim("data-db-extra-0", "1Gi", "");
        RollbackPlan plan = value(plan(FROM_LOG, OWN, "data")).rollback();
        RestoreSpec restore = planner(FROM_LOG).restore(plan).getSpec();

        assertThat(plan.target()).isEqualTo("the data of 2026-03-01T14:02:00Z");
        assertThat(plan.extraStorage()).isEqualTo("6Gi");
        assertThat(plan.stagedClaims()).containsExactly("data-db-staged-01234567-0", "data-db-staged-01234567-1");
        assertThat(plan.setAsideClaims())
                .containsExactly("data-db-0-aside-01234567", "data-db-1-aside-01234567", "data-db-5-aside-01234567");
        assertThat(restore.primaryClaim()).isEqualTo("data-db-staged-01234567-0");
        PersistentVolumeClaimSpec staged = restore.prepareDataConfig()
                .volumeClaimsTemplate()
                .templates()
                .get(0)
                .volumeClaimSpec();
        assertThat(staged.getStorageClassName()).isEqualTo("fast");
        assertThat(staged.getDataSourceRef()).isNull();
    }

    @Test
    void thePrimaryIsThePodThatWasArchivedFromUnlessOneIsNamed() {
        RollbackQuestions.Origin failedOver =
                new RollbackQuestions.Origin(Optional.empty(), Optional.empty(), true, true, Optional.of("db-1"));
        RollbackQuestions.Origin withoutRoles =
                new RollbackQuestions.Origin(Optional.empty(), Optional.empty(), true, false, Optional.empty());

        assertThat(value(plan(FROM_LOG, failedOver, "data")).rollback().primaryPod())
                .isEqualTo("db-1");
        assertThat(value(plan(FROM_LOG + ", primaryOrdinal: 0", failedOver, "data"))
                        .rollback()
                        .primaryPod())
                .isEqualTo("db-0");
        assertRefused(plan(FROM_LOG + ", primaryOrdinal: 2", OWN, "data"), Reason.InvalidSpec, "db-0, db-1");
        assertRefused(
                plan(FROM_LOG + ", primaryOrdinal: 0", withoutRoles, "data"),
                Reason.UnsupportedField,
                "knows no roles");
        assertThat(value(plan(FROM_LOG, withoutRoles, "data")).warnings())
                .singleElement()
                .asString()
                .contains("must agree on a primary");
    }

    @Test
    void aVolumeThatTheBackupDoesNotCoverMustBeKeptByName() {
        set.getSpec()
                .getTemplate()
                .getSpec()
                .getVolumes()
                .add(Json.readYaml("{name: uploads, persistentVolumeClaim: {claimName: shared}}", Volume.class));

        assertRefused(plan(FROM_LOG, OWN, "data"), Reason.ClaimNotCovered, "volume uploads", "rollback.keepClaims");
        assertThat(value(plan(FROM_LOG + ", keepClaims: [uploads]", OWN, "data"))
                        .rollback()
                        .keptClaims())
                .containsExactly("uploads");
        assertRefused(
                plan(FROM_LOG + ", keepClaims: [upload]", OWN, "data"), Reason.InvalidSpec, "It has: data, uploads");
        assertRefused(
                plan(FROM_LOG + ", keepClaims: [data, uploads]", OWN, "data"),
                Reason.InvalidSpec,
                "a mix of old and new");
        assertRefused(
                plan(FROM_LOG, OWN, "data", "uploads"), Reason.UnsupportedField, "names its claim in the Pod template");
        assertRefused(plan(FROM_LOG, OWN, "pgdata"), Reason.NothingToRestore, "holds the volumes: pgdata");
    }

    @Test
    void anotherDatabaseNeedsTheExplicitField() {
        RollbackQuestions.Origin other = new RollbackQuestions.Origin(
                Optional.of("is of namespace eu"), Optional.empty(), true, true, Optional.empty());

        assertRefused(
                plan(FROM_LOG, other, "data"),
                Reason.OtherDatabase,
                "Backup log is of namespace eu",
                "rollback.allowOtherDatabase");
        assertThat(value(plan(FROM_LOG + ", allowOtherDatabase: true", other, "data"))
                        .warnings())
                .singleElement()
                .asString()
                .contains("users and passwords");
    }

    @Test
    void aWorkloadThatIsAnotherControllersOrHasNoInstancesIsRefusedByName() {
        assertRefused(
                Operations.validate(request("clusterName: shop, rollback: {undo: back}")),
                Reason.UnsupportedField,
                "Cluster shop",
                "type Restore");
        assertRefused(
                Operations.validate(request("statefulSetName: db")), Reason.InvalidSpec, "spec.rollback.fromBackup");
        set.getSpec().setReplicas(0);
        assertRefused(plan(FROM_LOG, OWN, "data"), Reason.WorkloadNotReady, "has no replicas");
        set.getMetadata()
                .getOwnerReferences()
                .add(Json.readYaml("{kind: PerconaPGCluster, name: shop, controller: true}", OwnerReference.class));
        assertRefused(
                plan(FROM_LOG, OWN, "data"),
                Reason.UnsupportedField,
                "controlled by PerconaPGCluster shop",
                "with a Restore");
    }

    @Test
    void anUndoTakesEveryVolumeOfTheLatestRequestOfThatNameOrNone() {
        assertRefused(undo(), Reason.NothingToUndo, "request back", "kubectl get pvc -n prod");
        setAside("data-db-0", "1");
        setAside("data-db-1", "1");
        setAside("data-db-0", "2");
        assertRefused(undo(), Reason.ClaimNotCovered, "data-db-1", "a mix of old and new");

        setAside("data-db-1", "2");
        assertThat(value(undo()).rollback().stagedClaims()).containsExactly("data-db-0-aside-2", "data-db-1-aside-2");
        set.getSpec()
                .getVolumeClaimTemplates()
                .get(0)
                .getSpec()
                .getResources()
                .getRequests()
                .put("storage", new Quantity("2Gi"));
        assertRefused(undo(), Reason.ClaimTooSmall, "Expand that claim");
    }

    @Test
    void theSwitchWaitsForThePlannedInstancesAndTheirClaims() {
        claim("data-db-0", "1Gi", "");
        RollbackPlanner planner = planner(FROM_LOG);
        SwitchRules rules = new SwitchRules(planner.request(), value(plan(FROM_LOG, OWN, "data")), planner.workload());

        assertWaits(rules.claimsAreBound(), Reason.ClaimUnbound, "data-db-1");
        set.getSpec().setReplicas(3);
        assertWaits(rules.sameInstances(), Reason.WorkloadChanged, "planned for 2 replicas", "Scale it back");
    }

    @ParameterizedTest
    @CsvSource({
        "persistentvolumeclaims, 3, 2, at least 4",
        "count/persistentvolumeclaims, 3, 2, at least 4",
        "requests.storage, 3Gi, 1536Mi, at least 3584Mi",
        "fast.storageclass.storage.k8s.io/requests.storage, 1Gi, 0, at least 2Gi",
        "slow.storageclass.storage.k8s.io/requests.storage, 1Gi, 0, ",
        "requests.storage, 4Gi, 2Gi, "
    })
    void aQuotaWithoutRoomSaysWhatItNeeds(String resource, String hard, String used, String words) {
        claim("data-db-0", "1Gi", "");
        ResourceQuota quota = Json.readYaml(
                "{metadata: {name: q}, spec: {}, status: {hard: {%s: '%s'}, used: {%1$s: '%3$s'}}}"
                        .formatted(resource, hard, used),
                ResourceQuota.class);

        assertThat(ClaimQuotas.objection(List.of(quota), planner(FROM_LOG).stagedSpecs())
                        .map(problem -> problem.message().replaceFirst(".*limit to (.*?),.*", "$1")))
                .isEqualTo(Optional.ofNullable(words));
    }
}
