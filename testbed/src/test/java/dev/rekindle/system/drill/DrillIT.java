package dev.rekindle.system.drill;

import static dev.rekindle.system.rig.ApiRig.LOGICAL;
import static dev.rekindle.system.rig.ApiRig.ONE_CLAIM;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Labels;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.drill.DrillRun;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Selectors;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.Drills;
import dev.rekindle.system.rig.Rig;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicy;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Drills against a real API server. The test plays the Jobs, and CloudNativePG. */
@Tag("own-crds")
class DrillIT {
    private static final String CHECKED = "backup: {policyName: policy}, check: {image: checker, command: [check]}";

    @RegisterExtension
    final ApiRig rig = new ApiRig();

    private Drills drills;

    @BeforeEach
    void setUp() {
        drills = new Drills(rig.space);
    }

    /** Plays the controller that lets a deleted claim go. */
    private void releaseClaims() {
        rig.space.list(Kind.CLAIM).stream()
                .filter(Meta::terminating)
                .forEach(claim -> rig.space.patch(Kind.CLAIM, Meta.name(claim), "metadata: {finalizers: []}"));
    }

    private List<String> leftOver(String drill) {
        rig.space.await(Kind.DRILL, drill, found -> {
            releaseClaims();
            return Conditions.isMet(found.status().conditions(), Conditions.CLEANED_UP);
        });
        return drills.leftOver();
    }

    private Job job(String role) {
        return rig.space.until("a running Job of " + role, () -> {
            releaseClaims();
            return rig.space.list(Kind.JOB).stream()
                    .filter(job -> Meta.hasLabel(job, Labels.JOB_ROLE, role) && !Jobs.ended(job) && !Jobs.idle(job))
                    .findAny();
        });
    }

    private void end(Job job, boolean succeeds) {
        if (succeeds) {
            rig.succeed(job);
        } else {
            rig.fail(job);
        }
    }

    /** The operator is stopped at another point of each run. It writes nothing as it stops, so the next one meets what a crash leaves. */
    @Test
    @Tag("long")
    void nothingIsLeftAfterFiftyRunsWithCrashes() {
        rig.backup(PHYSICAL, "");
        drills.apply("d", CHECKED + ", historyLimit: 7");
        for (int run = 1; run <= 50; run++) {
            int crashAt = run % 4;
            IntConsumer mayCrash = point -> {
                if (point == crashAt || rig.operator == null) {
                    rig.start();
                }
            };
            drills.runNow("d", run);
            mayCrash.accept(0);
            rig.succeed(job("PrepareData"));
            mayCrash.accept(1);
            end(job("DrillCheck"), run % 3 != 0);
            mayCrash.accept(2);
            drills.result("d", run, run % 3 == 0 ? Reason.CheckFailed : Reason.Passed);
            mayCrash.accept(3);
        }

        assertThat(leftOver("d")).isEmpty();
        rig.assertNothingWasCreated();
        assertThat(rig.space.get(Kind.DRILL, "d").status().runs())
                .extracting(DrillRun::number)
                .containsExactly(50L, 49L, 48L, 47L, 46L, 45L, 44L);
    }

    @Test
    void theCheckIsCutOffAndGetsNoCredential() {
        rig.images = new JobImages("datasafed", "kubectl", Map.of(), List.of(), Map.of("cloud", "identity"));
        rig.repository("nfs", "Mount", "Ready");
        rig.claim("{name: repo}");
        rig.backup(
                PHYSICAL
                        + ", env: [{name: PLAIN, value: shown}, {name: LOGIN, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: S3_SECRET, value: hidden}]",
                "backupRepoName: " + rig.space.name());
        rig.start();
        drills.apply("d", CHECKED + ", env: [{name: OF_THE_RESTORE, value: x}]");

        Job restore = job("PrepareData");
        assertThat(restore.getSpec().getTemplate().getSpec().getVolumes().stream()
                        .flatMap(volume -> Stream.ofNullable(volume.getPersistentVolumeClaim())))
                .extracting(claim -> claim.getClaimName().equals("repo") + " " + claim.getReadOnly())
                .containsExactlyInAnyOrder("true true", "false null");
        rig.succeed(restore);

        Job check = job("DrillCheck");
        PodSpec pod = check.getSpec().getTemplate().getSpec();
        assertThat(ApiRig.env(check))
                .containsOnly(Map.entry("PLAIN", "shown"), Map.entry("REKINDLE_RESTORED_TIME", "2026-03-05T12:00:00Z"));
        assertThat(pod.getAutomountServiceAccountToken()).isFalse();
        assertThat(pod.getServiceAccountName()).isNull();
        assertThat(pod.getVolumes())
                .singleElement()
                .satisfies(
                        volume -> assertThat(volume.getPersistentVolumeClaim().getClaimName())
                                .startsWith("drill-d-"));
        NetworkPolicy policy = rig.space.list(Kind.NETWORK_POLICY).get(0);
        assertThat(Selectors.matches(
                        policy.getSpec().getPodSelector(),
                        check.getSpec().getTemplate().getMetadata().getLabels()))
                .isTrue();
        assertThat(policy.getSpec().getPolicyTypes()).containsExactly("Ingress", "Egress");
        assertThat(policy.getSpec().getEgress()).isEmpty();
        assertThat(policy.getSpec().getIngress()).isEmpty();

        rig.space.delete(Kind.DRILL, "d");
        rig.space.until("the drill to go", () -> {
            releaseClaims();
            return Optional.of(rig.space.list(Kind.DRILL)).filter(List::isEmpty);
        });
        assertThat(drills.leftOver()).isEmpty();
        assertThat(rig.claims()).containsExactly("repo");
    }

    @Test
    void runsTakeTurnsAndYieldToARealRestore() {
        rig.backup(PHYSICAL, "");
        rig.start();
        drills.apply("first", "backup: {policyName: policy}");
        job("PrepareData");
        drills.apply("second", "backup: {policyName: policy}");
        drills.await("second", Reason.Queued, "lets 1 run at once");
        drills.apply("impatient", "backup: {policyName: policy}, timeoutSeconds: 1");
        drills.result("impatient", 1, Reason.NotStarted, "Queued");

        rig.restore("real", ONE_CLAIM);
        assertThat(leftOver("first")).isEmpty();
        drills.await("first", Reason.Yielding, "Restore real is Running");
        drills.await("second", Reason.Yielding);
        rig.succeed(rig.running());
        rig.awaitSettled("real");

        for (int turn = 1; turn <= 2; turn++) {
            rig.succeed(job("PrepareData"));
        }
        assertThat(drills.result("first", 2, Reason.Passed, "proves only the restore")
                        .checked())
                .isFalse();
        drills.result("second", 1, Reason.Passed);
    }

    @Test
    void eachFailureHasItsOwnReason() {
        rig.start();
        drills.once("bare", "backup: {policyName: policy}", Reason.NothingToRestore, "has no Backup");
        rig.backup(rig.other, "nightly", PHYSICAL, "");
        drills.once(
                "foreign",
                "backup: {policyName: policy, namespace: %s}".formatted(rig.other.name()),
                Reason.ConsentMissing);
        drills.once(
                "binding",
                "backup: {policyName: policy}, volumeClaims: [{metadata: {name: data}, volumeClaimSpec: {volumeName: production}}]",
                Reason.UnsupportedField,
                "existing volume");
        rig.backup(rig.space, "dump", LOGICAL, "");
        drills.once("dump", "backup: {policyName: policy}", Reason.UnsupportedField, "rekindle.dev/scratch-server");
        rig.backup(PHYSICAL, "");
        drills.once(
                "query",
                "backup: {policyName: policy}, check: {query: select true}",
                Reason.UnsupportedField,
                "rekindle.dev/drill-check");
        drills.once(
                "misspelt",
                "backup: {policyName: policy}, parameters: [{name: nope, value: x}]",
                Reason.InvalidParameters,
                "nope");
        assertThatThrownBy(() -> drills.apply("empty", "backup: {policyName: policy}, check: {integrity: false}"))
                .hasMessageContaining("needs either a command");
        drills.apply("never", "backup: {policyName: policy}, schedule: 0 0 30 2 *");
        drills.await("never", Reason.InvalidSpec, "names no day that exists");
        rig.assertNothingWasCreated();

        drills.apply("stale", "backup: {policyName: policy}, objectives: {dataAgeSeconds: 60}");
        rig.succeed(job("PrepareData"));
        drills.result("stale", 1, Reason.DataTooOld, "objectives.dataAgeSeconds is 60");
        drills.apply("broken", CHECKED);
        rig.fail(job("PrepareData"));
        assertThat(drills.result("broken", 1, Reason.RestoreFailed, "JobFailed").backups())
                .containsExactly("nightly");
        drills.once("stuck", CHECKED + ", timeoutSeconds: 3", Reason.TimedOut, "did not end within timeoutSeconds (3)");
    }

    @Test
    void aSnapshotThatNoPodHasUsedProvesNothing() {
        rig.space.apply("""
    {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: snap}, spec: {source: {persistentVolumeClaimName: live}}}
    ---
    {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: '%{namespace}'}, provisioner: csi.example.com, volumeBindingMode: WaitForFirstConsumer}""");
        rig.space.setStatus(Kind.SNAPSHOT, "snap", "readyToUse: true");
        rig.backup(
                PHYSICAL,
                "actions: [{name: snapshot, volumeSnapshots: [{name: snap, volumeName: data}]}], backupMethod: {name: snap, snapshotVolumes: true, targetVolumes: {volumeMounts: [{name: data, mountPath: /data}]}}");
        String claims = ", volumeClaims: [{metadata: {name: data}, volumeClaimSpec: %s}]"
                .formatted(ApiRig.VOLUME.replace("accessModes", "storageClassName: '%{namespace}', accessModes"));
        rig.start();
        drills.once("unchecked", "backup: {name: nightly}" + claims, Reason.UnsupportedField, "nothing was restored");
        drills.apply("checked", CHECKED + claims);
        rig.succeed(job("DrillCheck"));
        drills.result("checked", 1, Reason.Passed, "the time includes the check");
    }

    @Test
    void onlyTheLastFailedRunsClaimsAreKept() {
        rig.backup(PHYSICAL, "");
        rig.start();
        drills.apply("d", CHECKED + ", keepOnFailure: true");
        for (int run = 1; run <= 3; run++) {
            rig.succeed(job("PrepareData"));
            end(job("DrillCheck"), run == 3);
            drills.result("d", run, run < 3 ? Reason.CheckFailed : Reason.Passed);
            assertThat(leftOver("d")).singleElement().asString().endsWith("-%d-data".formatted(Math.min(run, 2)));
            drills.runNow("d", Math.min(run, 2));
        }

        PersistentVolumeClaim kept = rig.space.list(Kind.CLAIM).get(0);
        rig.space
                .client()
                .resource(kept.edit()
                        .editMetadata()
                        .withName(Meta.name(kept) + "-copy")
                        .withResourceVersion(null)
                        .endMetadata()
                        .build())
                .create();
        drills.apply("d", CHECKED);
        rig.space.await(Kind.DRILL, "d", drill -> drill.status().keptRun() == null);
        assertThat(leftOver("d")).singleElement().asString().endsWith("-copy");
    }

    @Test
    void aScheduleMakesUpForMissedRunsOnceAndASuspensionHoldsIt() {
        rig.backup(PHYSICAL, "");
        String hourly = "backup: {policyName: policy}, schedule: '@every 1h'";
        drills.apply("d", hourly + ", suspend: true");
        rig.clock = Clock.offset(rig.clock, Duration.ofMinutes(210));
        rig.start();
        assertThat(drills.await("d", Reason.Suspended).status().nextRunTime()).isNull();

        drills.apply("d", hourly);
        rig.succeed(job("PrepareData"));
        drills.result("d", 1, Reason.Passed, "also stands for those that were due since");

        assertThat(leftOver("d")).isEmpty();
        RestoreDrill drill = rig.space.get(Kind.DRILL, "d");
        assertThat(drill.status().current()).isNull();
        assertThat(drill.status().nextRunTime()).isEqualTo(Meta.created(drill).plus(Duration.ofHours(4)));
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
        GenericKubernetesResource copy = rig.space
                .all(Kind.POSTGRES_CLUSTER)
                .withLabel(Labels.DRILL_UID)
                .list()
                .getItems()
                .get(0);
        PostgresCluster cluster = PostgresCluster.of(copy);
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

        rig.pod("{name: instance}", "its-claim");
        rig.markReady("instance");
        rig.space.setStatus(Kind.POSTGRES_CLUSTER, cluster.name(), "{currentPrimary: instance, readyInstances: 1}");
        rig.succeed(job("DrillCheck"));
        drills.result("d", 1, Reason.Passed);
        assertThat(leftOver("d")).isEmpty();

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
        drills.apply("d", "cluster: {name: shop}, point: Random");
        drills.await("d", Reason.RestoreRunning, "has not taken it up");
        return Meta.name(rig.space
                .all(Kind.POSTGRES_CLUSTER)
                .withLabel(Labels.DRILL_UID)
                .list()
                .getItems()
                .get(0));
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
