package dev.rekindle.system;

import static dev.rekindle.system.ApiRig.env;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.deploy.Operator;
import dev.rekindle.deploy.Settings;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.Year;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The standalone controllers against a real API server. The test plays the Jobs. */
@Tag("own-crds")
@Isolated
class BackupIT {
    @RegisterExtension
    final ApiRig rig = new ApiRig();

    @BeforeEach
    void start() {
        rig.standalone = true;
        rig.images = new JobImages("datasafed", "kubectl");
        rig.start();
        for (String pod : List.of("a-0", "b-0", "b-1")) {
            rig.space.apply(
                    "{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {shard: %s}}, spec: {nodeName: node, containers: [{name: db, image: db}]}}"
                            .formatted(pod, pod.charAt(0)));
            rig.markReady(pod);
        }
        repository("storageProviderRef: pvc, volumeCapacity: 1Gi, pathPrefix: all");
        actionSet("");
        rig.space.apply("""
                apiVersion: dataprotection.kubeblocks.io/v1alpha1
                kind: BackupPolicy
                metadata: {name: policy}
                spec:
                  backupRepoName: '%{namespace}'
                  pathPrefix: /shop
                  backupMethods:
                    - {name: full, actionSetName: '%{namespace}'}
                    - {name: one, actionSetName: '%{namespace}', target: {podSelector: {matchLabels: {shard: a}}}}
                    - {name: snap, snapshotVolumes: true}
                  targets: [{name: a, podSelector: {matchLabels: {shard: a}}}, {name: b, podSelector: {strategy: All, matchLabels: {shard: b}}}]
                """);
        rig.succeed(job("check-"));
        awaitRepo(BackupRepo.READY);
    }

    private void repository(String spec) {
        rig.space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupRepo, metadata: {name: '%{namespace}'}, spec: {"
                        + spec + "}}");
    }

    private void actionSet(String steps) {
        rig.space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: ActionSet, metadata: {name: '%%{namespace}'}, spec: {backup: {backupData: {image: tools, command: [store]}, %s}}}"
                        .formatted(steps));
    }

    private BackupRepo awaitRepo(String phase) {
        return rig.space.await(
                Kind.BACKUP_REPO,
                rig.space.name(),
                repo -> phase.equals(repo.status().phase()));
    }

    /** The one Job that is running, once its name has these words. */
    private Job job(String words) {
        return rig.space.until(
                "a Job " + words,
                () -> Optional.of(rig.running()).filter(job -> Meta.name(job).contains(words)));
    }

    private void backUp(String spec) {
        rig.space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: Backup, metadata: {name: nightly}, spec: {"
                        + spec + "}}");
    }

    private BackupStatus awaitPhase(String phase) {
        return rig.space
                .await(Kind.BACKUP, "nightly", backup -> backup.inPhase(phase))
                .status();
    }

    private void report(Job job, String info) {
        String pod = Meta.name(job) + "-pod";
        rig.pod("{name: %s, labels: {batch.kubernetes.io/controller-uid: %s}}".formatted(pod, Meta.uid(job)), "any");
        rig.space.setStatus(
                Kind.POD,
                pod,
                "containerStatuses: [{name: db, state: {terminated: {exitCode: 0, message: '%s'}}}]".formatted(info));
        rig.succeed(job);
    }

    private void complete() {
        report(job("dp-backup"), "{}");
        rig.succeed(job("dp-record"));
    }

    private void awaitGone(String backup) {
        rig.space.until(
                backup + " to go",
                () -> Optional.of(rig.space.find(Kind.BACKUP, backup)).filter(Optional::isEmpty));
    }

    private void restartLater(Duration by) {
        rig.clock = Clock.offset(rig.clock, by);
        rig.start();
    }

    @Test
    void eachCopyHasItsOwnPathAndTheScriptsReportsAreSummedAndFiltered() {
        backUp("backupPolicyName: policy, backupMethod: full");
        List<Job> jobs = rig.running(3);
        String path = "/all/" + rig.space.name() + "/shop/nightly";
        assertThat(jobs)
                .extracting(job -> env(job).get("DP_BACKUP_BASE_PATH"))
                .containsExactly(path + "/a", path + "/b/b-0", path + "/b/b-1");

        jobs.forEach(job -> report(job, "{\"totalSize\": \"1Ki\", \"path\": \"/elsewhere\", \"phase\": \"Failed\"}"));
        rig.succeed(job("dp-record"));

        BackupStatus status = awaitPhase(Backup.COMPLETED);
        assertThat(status)
                .extracting(BackupStatus::totalSize, BackupStatus::path)
                .containsExactly("3072", path);
        assertThat(status.targets())
                .extracting(BackupTarget::selectedTargetPods)
                .containsExactly(List.of("a-0"), List.of("b-0", "b-1"));
        assertThat(rig.space.get(Kind.BACKUP, "nightly").getMetadata().getLabels())
                .containsEntry(Labels.BACKUP_TYPE, "Full")
                .containsEntry(Labels.BACKUP_POLICY, "policy");
    }

    @Test
    void oneFailedCopyFailsTheBackupAndStopsTheOthers() {
        backUp("backupPolicyName: policy, backupMethod: full");
        List<Job> jobs = rig.running(3);
        report(jobs.get(0), "{}");
        rig.fail(jobs.get(2));

        assertThat(awaitPhase(Backup.FAILED).failureReason()).contains(Meta.name(jobs.get(2)));
        assertThat(rig.space.find(Kind.JOB, Meta.name(jobs.get(1)))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"pre step fails", "data fails", "deleted", "all well"})
    void thePostStepRunsWhateverHappensAfterThePreStepBegan(String how) {
        actionSet(
                "preBackup: [{exec: {command: [lock]}}], postBackup: [{job: {image: tools, command: [note], onError: Continue}}, {exec: {command: [unlock]}}]");
        backUp("backupPolicyName: policy, backupMethod: one, deletionPolicy: Retain");
        Job pre = job("dp-prebackup-0");
        rig.space.await(Kind.ROLE_BINDING, Meta.name(pre), binding -> true);
        if (how.equals("pre step fails")) {
            rig.fail(pre);
        } else {
            rig.succeed(pre);
            Job data = job("dp-backup");
            switch (how) {
                case "data fails" -> rig.fail(data);
                case "deleted" -> rig.space.delete(Kind.BACKUP, "nightly");
                default -> report(data, "{}");
            }
        }

        rig.fail(job("dp-postbackup-0"));
        Job unlock = job("dp-postbackup-1");
        assertThat(unlock.getSpec()
                        .getTemplate()
                        .getSpec()
                        .getContainers()
                        .get(0)
                        .getCommand())
                .contains("a-0")
                .endsWith("unlock");
        assertThat(rig.space.get(Kind.BACKUP, "nightly").status().phase()).isEqualTo(Backup.RUNNING);
        rig.succeed(unlock);

        switch (how) {
            case "deleted" -> awaitGone("nightly");
            case "all well" -> {
                rig.succeed(job("dp-record"));
                awaitPhase(Backup.COMPLETED);
            }
            default ->
                assertThat(awaitPhase(Backup.FAILED).failureReason())
                        .contains(how.equals("data fails") ? "dp-backup" : "dp-prebackup");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            backupPolicyName: absent, backupMethod: full                        | Full        | BackupPolicy absent does not exist
            backupPolicyName: policy, backupMethod: absent                      | Full        | It has: full, one, snap
            backupPolicyName: policy, backupMethod: snap                        | Full        | snapshotVolumes
            backupPolicyName: policy, backupMethod: full                        | Incremental | backupType Incremental
            backupPolicyName: policy, backupMethod: full, retentionPeriod: week | Full        | is no period
            """)
    void whatCannotBeTakenIsRefusedByName(String spec, String type, String why) {
        rig.space.patch(Kind.ACTION_SET, rig.space.name(), "spec: {backupType: " + type + "}");
        backUp(spec);

        assertThat(awaitPhase(Backup.FAILED).failureReason()).contains(why);
        assertThat(rig.running(0)).isEmpty();
    }

    @Test
    void aJobThatNeverStartsFailsTheBackupWithItsBlocker() {
        backUp("backupPolicyName: policy, backupMethod: one");
        job("dp-backup");
        restartLater(Duration.ofHours(1));

        assertThat(awaitPhase(Backup.FAILED).failureReason())
                .contains("did not start within", "waiting for the Job controller");
    }

    @Test
    void anArchiverThatReportsNothingIsNamed() {
        rig.space.patch(Kind.ACTION_SET, rig.space.name(), "spec: {backupType: Continuous}");
        backUp("backupPolicyName: policy, backupMethod: one");
        job("dp-backup");
        restartLater(Duration.ofHours(1));

        rig.space.await(
                Kind.BACKUP,
                "nightly",
                backup -> String.valueOf(backup.status().failureReason())
                        .contains("Nothing has been reported as archived"));
    }

    @Test
    void aFaultyActionSetOrPolicyIsUnavailable() {
        actionSet("withParameters: [undeclared]");
        rig.space.patch(Kind.BACKUP_POLICY, "policy", "spec: {useKopia: true}");

        assertThat(rig.space
                        .await(
                                Kind.ACTION_SET,
                                rig.space.name(),
                                set -> set.getStatus().phase().equals("Unavailable"))
                        .getStatus()
                        .message())
                .contains("undeclared");
        assertThat(rig.space
                        .await(
                                Kind.BACKUP_POLICY,
                                "policy",
                                policy -> policy.getStatus().phase().equals("Unavailable"))
                        .getStatus()
                        .message())
                .contains("useKopia");
    }

    @Test
    void aWaitAndARefusedWriteAreAnnouncedAndFailNothing() {
        rig.start("cannot-create-job");
        rig.space.patch(
                Kind.BACKUP_POLICY,
                "policy",
                "spec: {targets: [{name: a, podSelector: {matchLabels: {shard: typo}}}]}");
        backUp("backupPolicyName: policy, backupMethod: full");
        rig.awaitEvents("nightly", "TargetPodNotReady");
        rig.space.patch(
                Kind.BACKUP_POLICY, "policy", "spec: {targets: [{name: a, podSelector: {matchLabels: {shard: a}}}]}");
        rig.awaitEvents("nightly", "ApiError");

        rig.start();
        complete();
        awaitPhase(Backup.COMPLETED);
    }

    @Test
    void aRepositoryIsCheckedAgainWhenItChangesAndAFailureFailsBackups() {
        repository("storageProviderRef: pvc, volumeCapacity: 2Gi");
        rig.fail(job("check-"));
        awaitRepo(Backup.FAILED);
        backUp("backupPolicyName: policy, backupMethod: one");
        assertThat(awaitPhase(Backup.FAILED).failureReason())
                .contains("BackupRepo " + rig.space.name() + " is Failed", "Job check-");

        restartLater(Duration.ofMinutes(2));
        rig.succeed(job("check-"));
        awaitRepo(BackupRepo.READY);
        rig.space.until(
                "the checks' claims to go", () -> Optional.of(rig.claims()).filter(List::isEmpty));
    }

    @Test
    void anExpiredBackupStaysWhileARestoreReadsItAndThenGoesWithItsFiles() {
        rig.space.patch(
                Kind.ACTION_SET,
                rig.space.name(),
                "spec: {backup: {preDelete: %s}, restore: {postReady: [{job: %1$s}]}}".formatted(ApiRig.SCRIPT));
        backUp("backupPolicyName: policy, backupMethod: one, retentionPeriod: 1d12h");
        complete();
        BackupStatus status = awaitPhase(Backup.COMPLETED);
        assertThat(status.expiration()).isEqualTo(status.completionTimestamp().plus(Duration.ofHours(36)));
        rig.restore("r", ApiRig.INTO_PODS);
        rig.awaitRestore("r", Reason.TargetPodNotReady);

        restartLater(Duration.ofDays(2));
        rig.space.delete(Kind.BACKUP, "nightly");
        rig.space.await(
                Kind.BACKUP,
                "nightly",
                backup -> String.valueOf(backup.status().deletionFailureReason())
                        .contains("Restore " + rig.space.name() + "/r reads it"));
        rig.space.delete(Kind.RESTORE, "r");

        rig.succeed(job("predelete"));
        Job delete = job("-delete-");
        assertThat(env(delete)).containsEntry("FOLDER", status.path());
        rig.succeed(delete);
        awaitGone("nightly");
    }

    @Test
    void aScheduleMakesUpForDowntimeOnceAndRetentionRemovesTheResult() {
        rig.space.apply("""
                {apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupSchedule, metadata: {name: s}, spec: {backupPolicyName: policy,
                  schedules: [{backupMethod: one, enabled: true, cronExpression: '@yearly', retentionPeriod: 1d}, {backupMethod: snap, cronExpression: '@daily'}]}}""");
        assertThat(rig.space
                        .await(
                                Kind.BACKUP_SCHEDULE,
                                "s",
                                schedule -> schedule.status().phase() != null)
                        .status()
                        .failureReason())
                .startsWith("snap: ");

        restartLater(Duration.between(
                Instant.now(),
                Year.now(ZoneOffset.UTC).plusYears(3).atDay(100).atStartOfDay().toInstant(ZoneOffset.UTC)));
        complete();
        rig.space.await(
                Kind.BACKUP_SCHEDULE,
                "s",
                schedule -> schedule.status().schedules().get("one").lastSuccessfulTime() != null);
        String name = "s-one-" + Year.now(rig.clock) + "0101000000";
        assertThat(rig.space.list(Kind.BACKUP)).extracting(Backup::name).containsExactly(name);

        restartLater(Duration.ofDays(2));
        rig.succeed(job("-delete-"));
        awaitGone(name);
    }

    @Test
    void itRefusesToStartAndStandsBackWhileKubeBlocksRuns() {
        rig.space.patch(Kind.ACTION_SET, rig.space.name(), "spec: {backupType: Continuous}");
        backUp("backupPolicyName: policy, backupMethod: one");
        job("dp-backup");
        rig.other.apply(
                "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: abd03fda.kubeblocks.io}, spec: {holderIdentity: theirs, renewTime: '%s'}}"
                        .formatted(Instant.now().truncatedTo(ChronoUnit.SECONDS).plusNanos(1000)));
        try {
            assertThatThrownBy(() -> Operator.start(
                            rig.shared.config(), Settings.local(true, Set.of(rig.other.name()), rig.images, false)))
                    .hasMessageContaining(
                            "KubeBlocks' data-protection controller is running (Lease " + rig.other.name());
            rig.space.patch(Kind.BACKUP, "nightly", "metadata: {labels: {look: again}}");
            rig.running(0);
        } finally {
            rig.other.delete(Kind.LEASE, "abd03fda.kubeblocks.io");
        }
        job("dp-backup");
    }
}
