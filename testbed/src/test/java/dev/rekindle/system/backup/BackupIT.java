package dev.rekindle.system.backup;

import static dev.rekindle.system.rig.ApiRig.env;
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
import dev.rekindle.deploy.Tuning;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.BackupRig;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.time.Duration;
import java.time.Instant;
import java.time.Year;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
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
    final BackupRig rig = new BackupRig();

    @Test
    void eachCopyHasItsOwnPathAndTheScriptsReportsAreSummedAndFiltered() {
        rig.backUp("backupPolicyName: policy, backupMethod: full");
        List<Job> jobs = rig.running(3);
        String path = "/all/" + rig.space.name() + "/shop/nightly";
        assertThat(jobs)
                .extracting(job -> env(job).get("DP_BACKUP_BASE_PATH"))
                .containsExactly(path + "/a", path + "/b/b-0", path + "/b/b-1");

        jobs.forEach(
                job -> rig.report(job, "{\"totalSize\": \"1Ki\", \"path\": \"/elsewhere\", \"phase\": \"Failed\"}"));
        rig.succeed(rig.job("dp-record"));

        BackupStatus status = rig.awaitPhase(Backup.COMPLETED);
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
        rig.backUp("backupPolicyName: policy, backupMethod: full");
        List<Job> jobs = rig.running(3);
        rig.report(jobs.get(0), "{}");
        rig.fail(jobs.get(2));

        assertThat(rig.awaitPhase(Backup.FAILED).failureReason()).contains(Meta.name(jobs.get(2)));
        assertThat(rig.space.find(Kind.JOB, Meta.name(jobs.get(1)))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"pre step fails", "data fails", "deleted", "all well"})
    void thePostStepRunsWhateverHappensAfterThePreStepBegan(String how) {
        rig.actionSet(
                "preBackup: [{exec: {command: [lock]}}], postBackup: [{job: {image: tools, command: [note], onError: Continue}}, {exec: {command: [unlock]}}]");
        rig.backUp("backupPolicyName: policy, backupMethod: one, deletionPolicy: Retain");
        Job pre = rig.job("dp-prebackup-0");
        rig.space.await(Kind.ROLE_BINDING, Meta.name(pre), binding -> true);
        if (how.equals("pre step fails")) {
            rig.fail(pre);
        } else {
            rig.succeed(pre);
            Job data = rig.job("dp-backup");
            switch (how) {
                case "data fails" -> rig.fail(data);
                case "deleted" -> rig.space.delete(Kind.BACKUP, "nightly");
                default -> rig.report(data, "{}");
            }
        }

        rig.fail(rig.job("dp-postbackup-0"));
        Job unlock = rig.job("dp-postbackup-1");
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
            case "deleted" -> rig.awaitGone("nightly");
            case "all well" -> {
                rig.succeed(rig.job("dp-record"));
                rig.awaitPhase(Backup.COMPLETED);
            }
            default ->
                assertThat(rig.awaitPhase(Backup.FAILED).failureReason())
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
        rig.backUp(spec);

        assertThat(rig.awaitPhase(Backup.FAILED).failureReason()).contains(why);
        assertThat(rig.running(0)).isEmpty();
    }

    @Test
    void aJobThatNeverStartsFailsTheBackupWithItsBlocker() {
        rig.backUp("backupPolicyName: policy, backupMethod: one");
        rig.job("dp-backup");
        rig.restartLater(Duration.ofHours(1));

        assertThat(rig.awaitPhase(Backup.FAILED).failureReason())
                .contains("did not start within", "waiting for the Job controller");
    }

    @Test
    void anArchiverThatReportsNothingIsNamed() {
        rig.space.patch(Kind.ACTION_SET, rig.space.name(), "spec: {backupType: Continuous}");
        rig.backUp("backupPolicyName: policy, backupMethod: one");
        rig.job("dp-backup");
        rig.restartLater(Duration.ofHours(1));

        rig.space.await(
                Kind.BACKUP,
                "nightly",
                backup -> String.valueOf(backup.status().failureReason())
                        .contains("Nothing has been reported as archived"));
    }

    @Test
    void aFaultyActionSetOrPolicyIsUnavailable() {
        rig.actionSet("withParameters: [undeclared]");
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
        rig.backUp("backupPolicyName: policy, backupMethod: full");
        rig.awaitEvents("nightly", "TargetPodNotReady");
        rig.space.patch(
                Kind.BACKUP_POLICY, "policy", "spec: {targets: [{name: a, podSelector: {matchLabels: {shard: a}}}]}");
        rig.awaitEvents("nightly", "ApiError");

        rig.start();
        rig.complete();
        rig.awaitPhase(Backup.COMPLETED);
    }

    @Test
    void aRepositoryIsCheckedAgainWhenItChangesAndAFailureFailsBackups() {
        rig.repository("storageProviderRef: pvc, volumeCapacity: 2Gi");
        rig.fail(rig.job("check-"));
        rig.awaitRepo(Backup.FAILED);
        rig.backUp("backupPolicyName: policy, backupMethod: one");
        assertThat(rig.awaitPhase(Backup.FAILED).failureReason())
                .contains("BackupRepo " + rig.space.name() + " is Failed", "Job check-");

        rig.restartLater(Duration.ofMinutes(2));
        rig.succeed(rig.job("check-"));
        rig.awaitRepo(BackupRepo.READY);
        rig.space.until(
                "the checks' claims to go", () -> Optional.of(rig.claims()).filter(List::isEmpty));
    }

    @Test
    void aScheduleMakesUpForDowntimeOnceAndRetentionRemovesTheResult() {
        rig.space.apply("""
                {apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupSchedule, metadata: {name: s}, spec: {backupPolicyName: policy,
                  schedules: [{backupMethod: one, enabled: true, cronExpression: '@yearly', retentionPeriod: 1d}, {backupMethod: snap, enabled: true, cronExpression: '@daily'}]}}""");
        assertThat(rig.space
                        .await(
                                Kind.BACKUP_SCHEDULE,
                                "s",
                                schedule -> schedule.status().phase() != null)
                        .status()
                        .failureReason())
                .startsWith("snap: ");

        rig.restartLater(Duration.between(
                Instant.now(),
                Year.now(ZoneOffset.UTC).plusYears(3).atDay(100).atStartOfDay().toInstant(ZoneOffset.UTC)));
        rig.complete();
        rig.space.await(
                Kind.BACKUP_SCHEDULE,
                "s",
                schedule -> schedule.status().schedules().get("one").lastSuccessfulTime() != null);
        String name = "s-one-" + Year.now(rig.clock) + "0101000000";
        assertThat(rig.space.list(Kind.BACKUP)).extracting(Backup::name).containsExactly(name);

        rig.restartLater(Duration.ofDays(2));
        rig.succeed(rig.job("-delete-"));
        rig.awaitGone(name);
    }

    @Test
    void itRefusesToStartAndStandsBackWhileKubeBlocksRuns() {
        rig.space.patch(Kind.ACTION_SET, rig.space.name(), "spec: {backupType: Continuous}");
        rig.backUp("backupPolicyName: policy, backupMethod: one");
        rig.job("dp-backup");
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
        rig.job("dp-backup");
    }

    @Test
    void backupsWaitForTheirTurnAndARestoreDoesNot() {
        rig.completeBackup("");
        rig.tuning = new Tuning(false, 1, 1);
        rig.start();
        Consumer<String> backUp = name -> rig.space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: Backup, metadata: {name: %s}, spec: {backupPolicyName: policy, backupMethod: one}}"
                        .formatted(name));
        backUp.accept("first");
        Job first = rig.job("-first-");
        for (String name : List.of("second", "third", "withdrawn")) {
            backUp.accept(name);
            rig.space.until(
                    "the wait of " + name,
                    () -> rig.space.list(Kind.EVENT).stream()
                            .filter(event -> event.getInvolvedObject().getName().equals(name)
                                    && event.getReason().equals("Queued")
                                    && event.getMessage().contains("--max-backups"))
                            .findAny());
        }
        rig.space.delete(Kind.BACKUP, "withdrawn");
        rig.awaitGone("withdrawn");

        rig.restore("r", ApiRig.ONE_CLAIM);
        rig.running(2).stream()
                .filter(job -> Meta.name(job).startsWith("restore-"))
                .forEach(rig::succeed);
        rig.awaitRestore("r", Reason.Completed);

        rig.fail(first);
        rig.job("-second-");
        rig.start();
        rig.complete();
        rig.job("-third-");
    }
}
