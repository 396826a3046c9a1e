package dev.rekindle.system.drill;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.Drills;
import dev.rekindle.system.rig.Rig;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Drills of a CloudNativePG Cluster against a real API server. The test plays CloudNativePG and the Jobs. */
@Tag("own-crds")
class ClusterDrillIT {
    private static final String HEALTHY = "Cluster in healthy state";

    @RegisterExtension
    final ApiRig rig = new ApiRig();

    private Drills drills;

    @BeforeEach
    void setUp() {
        drills = new Drills(rig.space);
    }

    @Test
    void aClusterIsRecoveredAsOneInstanceThatArchivesNowhere() {
        rig.space.apply(Rig.example("cnpg.yaml").replace("instances: 1", """
            instances: 3
              inheritedMetadata: {labels: {app: shop}}
              managed: {services: {}}
              postgresql: {synchronous: {number: 1}, parameters: {work_mem: 8MB}}"""));
        rig.start();
        drills.once("early", "cluster: {name: shop}", Reason.NothingToRestore, "Take a backup");
        rig.space.setStatus(
                Kind.ARCHIVE,
                "store",
                "{stanzas: {shop: {recoveryWindow: {start: '2026-03-05T12:00:00Z', end: '2026-03-05T13:00:00Z'}}}}");
        drills.apply("d", "cluster: {name: shop}, point: Random, check: {query: select true}");

        DrillPlan plan = drills.await("d", Reason.RestoreRunning, "has not taken it up")
                .status()
                .current()
                .plan();
        PostgresCluster cluster = recoveringCluster();
        assertThat(cluster.uses())
                .containsExactly(new PostgresCluster.Use(PostgresCluster.Role.RECOVERY, "store", "shop"));
        assertThat(cluster.target().time())
                .isEqualTo(PostgresCluster.targetTime(plan.point()))
                .startsWith("2026-03-05 1");
        assertThat(cluster.tree().path("spec").toString())
                .contains("\"instances\":1", "work_mem", "\"max_logical_replication_workers\":\"0\"")
                .doesNotContain("\"app\":", "managed", "synchronous");
        assertThat(rig.space.list(Kind.NETWORK_POLICY)).hasSize(2);
        assertThat(Rig.http(rig.operator.httpPort(), "/api/v1/policies").body())
                .doesNotContain("\"name\":\"" + cluster.name());

        startInstance(cluster.name(), HEALTHY);
        rig.succeed(drills.runningJob("DrillCheck"));
        drills.result("d", 1, Reason.Passed);
        assertThat(drills.afterCleanUpOf("d")).isEmpty();

        drills.runNow("d", "again");
        drills.await("d", Reason.RestoreRunning);
        rig.space.setStatus(
                Kind.POSTGRES_CLUSTER,
                cluster.name().replaceFirst("1$", "2"),
                "{phase: Cluster is unrecoverable and needs manual intervention, phaseReason: Its Job failed}");
        drills.result("d", 2, Reason.RestoreFailed, "Its Job failed.");

        rig.space.patch(
                Kind.POSTGRES_CLUSTER,
                "shop",
                "spec: {storage: {pvcTemplate: {selector: {matchLabels: {disk: spare}}}}}");
        drills.runNow("d", "on static volumes");
        drills.result("d", 3, Reason.UnsupportedField, "existing volumes");
    }

    /** Starts drill d of a Cluster, and gives the name of the Cluster that recovers. */
    private String startRecovery() {
        rig.space.apply(Rig.example("cnpg.yaml"));
        rig.space.setStatus(
                Kind.ARCHIVE,
                "store",
                "{stanzas: {shop: {recoveryWindow: {start: '2026-03-05T12:00:00Z', end: '2026-03-05T12:00:00Z'}}}}");
        rig.start();
        drills.apply("d", "cluster: {name: shop}, point: Random, check: {query: select true}");
        drills.await("d", Reason.RestoreRunning, "has not taken it up");
        return recoveringCluster().name();
    }

    private PostgresCluster recoveringCluster() {
        return PostgresCluster.of(rig.space
                .all(Kind.POSTGRES_CLUSTER)
                .withLabel(Labels.DRILL_UID)
                .list()
                .getItems()
                .get(0));
    }

    private void startInstance(String cluster, String phase) {
        rig.pod("{name: instance}", "its-claim");
        rig.markReady("instance");
        rig.space.setStatus(
                Kind.POSTGRES_CLUSTER,
                cluster,
                "{currentPrimary: instance, readyInstances: 1, phase: %s}".formatted(phase));
    }

    @Test
    void theCheckWaitsUntilCloudNativePgHasReplacedThePodThatHadTheSidecar() {
        String copy = startRecovery();

        startInstance(copy, "Waiting for the instances to become active");
        drills.await("d", Reason.RestoreRunning, "Waiting for the instances to become active");
        assertThat(rig.space.list(Kind.JOB)).isEmpty();

        rig.space.delete(Kind.POD, "instance");
        startInstance(copy, HEALTHY);
        rig.succeed(drills.runningJob("DrillCheck"));
        drills.result("d", 1, Reason.Passed);
    }

    @Test
    void aCheckThatLostItsInstanceDoesNotBlameTheData() {
        String copy = startRecovery();
        startInstance(copy, HEALTHY);
        Job check = drills.runningJob("DrillCheck");

        rig.space.delete(Kind.POD, "instance");
        startInstance(copy, HEALTHY);
        rig.fail(check);

        drills.result("d", 1, Reason.WorkloadChanged, "Pod instance", "Run the drill again");
    }

    @Test
    void aRecoveryWhoseJobHasFailedFailsThoughItsClusterSaysNothing() {
        String labels = "labels: {cnpg.io/cluster: %s}".formatted(startRecovery());
        rig.space.apply(
                "{apiVersion: batch/v1, kind: Job, metadata: {name: recovery, %s}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: db, image: db}]}}}}"
                        .formatted(labels));
        rig.pod("{name: first-try, %s}".formatted(labels), "its-claim");

        rig.space.setStatus(Kind.POD, "first-try", "{phase: Failed}");
        drills.await("d", Reason.RestoreRunning, "Pod first-try has failed", "first-try --all-containers");

        rig.fail(rig.space.get(Kind.JOB, "recovery"));
        drills.result("d", 1, Reason.RestoreFailed, "Pod first-try has failed");
    }

    @Test
    void aRecoveryWhosePodKeepsCrashingSaysSoAndThenFails() {
        String copy = startRecovery();
        rig.pod("{name: production, labels: {cnpg.io/cluster: shop}}", "live");
        rig.pod("{name: instance, labels: {cnpg.io/cluster: %s}}".formatted(copy), "its-claim");
        crash("production", 9);

        crash("instance", 1);
        drills.await("d", Reason.RestoreRunning, "Pod instance", "exit code 1", "instance -c db --previous");

        crash("instance", 6);
        drills.result(
                "d",
                1,
                Reason.RestoreFailed,
                "Pod instance",
                "exit code 1",
                "reaches 2026-03-05T12:00:00Z only if a later commit is archived");
    }

    private void crash(String pod, int restarts) {
        rig.space.setStatus(Kind.POD, pod, """
                {containerStatuses: [{name: db, image: db, imageID: db, ready: false, restartCount: %d,
                  state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1}}}]}""".formatted(restarts));
    }
}
