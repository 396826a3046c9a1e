package dev.rekindle.system.drill;

import static dev.rekindle.system.rig.ApiRig.LOGICAL;
import static dev.rekindle.system.rig.ApiRig.ONE_CLAIM;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.drill.DrillRun;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Selectors;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.Drills;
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

/** Drills of Backups against a real API server. The test plays the Jobs. */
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
            rig.succeed(drills.runningJob("PrepareData"));
            mayCrash.accept(1);
            end(drills.runningJob("DrillCheck"), run % 3 != 0);
            mayCrash.accept(2);
            drills.result("d", run, run % 3 == 0 ? Reason.CheckFailed : Reason.Passed);
            mayCrash.accept(3);
        }

        assertThat(drills.afterCleanUpOf("d")).isEmpty();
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

        Job restore = drills.runningJob("PrepareData");
        assertThat(restore.getSpec().getTemplate().getSpec().getVolumes().stream()
                        .flatMap(volume -> Stream.ofNullable(volume.getPersistentVolumeClaim())))
                .extracting(claim -> claim.getClaimName().equals("repo") + " " + claim.getReadOnly())
                .containsExactlyInAnyOrder("true true", "false null");
        rig.succeed(restore);

        Job check = drills.runningJob("DrillCheck");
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
            drills.releaseClaims();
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
        drills.runningJob("PrepareData");
        drills.apply("second", "backup: {policyName: policy}");
        drills.await("second", Reason.Queued, "lets 1 run at once");
        drills.apply("impatient", "backup: {policyName: policy}, timeoutSeconds: 1");
        drills.result("impatient", 1, Reason.NotStarted, "Queued");

        rig.restore("real", ONE_CLAIM);
        assertThat(drills.afterCleanUpOf("first")).isEmpty();
        drills.await("first", Reason.Yielding, "Restore real is Running");
        drills.await("second", Reason.Yielding);
        rig.succeed(rig.running());
        rig.awaitSettled("real");

        for (int turn = 1; turn <= 2; turn++) {
            rig.succeed(drills.runningJob("PrepareData"));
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
        rig.succeed(drills.runningJob("PrepareData"));
        drills.result("stale", 1, Reason.DataTooOld, "objectives.dataAgeSeconds is 60");
        drills.apply("broken", CHECKED);
        rig.fail(drills.runningJob("PrepareData"));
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
        rig.succeed(drills.runningJob("DrillCheck"));
        drills.result("checked", 1, Reason.Passed, "the time includes the check");
    }

    @Test
    void onlyTheLastFailedRunsClaimsAreKept() {
        rig.backup(PHYSICAL, "");
        rig.start();
        drills.apply("d", CHECKED + ", keepOnFailure: true");
        for (int run = 1; run <= 3; run++) {
            rig.succeed(drills.runningJob("PrepareData"));
            end(drills.runningJob("DrillCheck"), run == 3);
            drills.result("d", run, run < 3 ? Reason.CheckFailed : Reason.Passed);
            assertThat(drills.afterCleanUpOf("d"))
                    .singleElement()
                    .asString()
                    .endsWith("-%d-data".formatted(Math.min(run, 2)));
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
        assertThat(drills.afterCleanUpOf("d")).singleElement().asString().endsWith("-copy");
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
        rig.succeed(drills.runningJob("PrepareData"));
        drills.result("d", 1, Reason.Passed, "also stands for those that were due since");

        assertThat(drills.afterCleanUpOf("d")).isEmpty();
        RestoreDrill drill = rig.space.get(Kind.DRILL, "d");
        assertThat(drill.status().current()).isNull();
        assertThat(drill.status().nextRunTime()).isEqualTo(Meta.created(drill).plus(Duration.ofHours(4)));
    }
}
