package dev.rekindle.dp.plan;

import static dev.rekindle.dp.plan.Given.at;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.dp.protection.internal.PolicySurvey;
import dev.rekindle.dp.protection.internal.Protection;
import io.fabric8.kubernetes.api.model.OwnerReference;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A policy is protected only while a restore would go well. The time is a minute after the log's end. */
class ProtectionTest {

    private final Given given = new Given();
    private final Backup log = given.log();
    private final Backup base = given.backup("base", "Full", 10, "totalSize: '1000', backupRepoName: main");
    private final BackupPolicy policy = Json.readYaml("""
        {metadata: {name: policy, namespace: prod}, spec: {backupRepoName: main, backupMethods: [{name: Full, actionSetName: Full}, {name: Continuous, actionSetName: Continuous}]}}""", BackupPolicy.class);

    private String entries =
            "{backupMethod: Full, enabled: true, cronExpression: '5 12 * * *'}, {backupMethod: Continuous, enabled: true, cronExpression: '*/1 * * * *'}";
    private String repoPhase = "Ready";
    private Instant now = at(61);

    private Protection judge() {
        given.backups.forEach(backup -> backup.getMetadata()
                .setCreationTimestamp(String.valueOf(backup.status().completionTimestamp())));
        BackupSchedule schedule = Json.readYaml(
                "{metadata: {name: s, namespace: prod, creationTimestamp: '%s'}, spec: {backupPolicyName: policy, schedules: [%s]}}"
                        .formatted(at(-5), entries),
                BackupSchedule.class);
        BackupRepo repo =
                Json.readYaml("{metadata: {name: main}, status: {phase: %s}}".formatted(repoPhase), BackupRepo.class);
        return new PolicySurvey(
                        given.backups,
                        List.of(policy),
                        List.of(schedule),
                        List.copyOf(given.library().actionSets().values()),
                        List.of(repo))
                .states(any -> true, now)
                .get(0)
                .judge(List.of());
    }

    private void assertUnprotected(String reason, String... words) {
        Protection protection = judge();
        assertThat(protection.reason()).as(protection.message()).isEqualTo(reason);
        assertThat(protection.message()).contains(words);
        assertThat(protection.isProtected()).isFalse();
    }

    private void remove(Backup gone) {
        given.backups.removeIf(backup -> backup.name().equals(gone.name()));
    }

    private void withoutArchiving() {
        remove(log);
        entries = entries.replaceFirst(", \\{backupMethod: Continuous.*", "");
    }

    @Test
    void theWindowStartsWithTheBaseAndNotWithTheLog() {
        Protection protection = judge();

        assertThat(protection.isProtected()).as(protection.message()).isTrue();
        assertThat(protection.windows()).containsExactly(new Protection.DatabaseWindow(at(10), at(60), null, false));
        assertThat(protection.dataAgeSeconds()).isEqualTo(60);
        assertThat(protection.nextRun()).isEqualTo(at(24 * 60 + 5));
        assertThat(protection.lastBackup())
                .isEqualTo(new Protection.StoredBackup("base", "Full", at(10), 1000L, false));
    }

    @Test
    void aLogWithoutABaseProtectsNothing() {
        remove(base);
        assertUnprotected("NoUsableBase", "No usable base");

        given.backup("too-early", "Full", -1, "");
        assertUnprotected("NoUsableBase", "What Continuous Backup log archives cannot be restored");
    }

    @Test
    void anArchiverThatFailsHasEndedOrLags() {
        now = at(72);
        assertUnprotected("ArchiverLagging", "nothing after " + at(60), "11m");

        log.setStatus(log.status().withFailureReason("The disk is full."));
        assertUnprotected("ArchiverStopped", "The disk is full.");
        assertThat(judge().lastFailure().name()).isEqualTo("log");

        log.setStatus(log.status().withFailureReason(null).withPhase(Backup.COMPLETED));
        assertUnprotected("ArchiverStopped", "no Continuous Backup of it is Running");
    }

    @Test
    void archivingThatWasTurnedOffIsAFaultUntilTheNextBackup() {
        withoutArchiving();
        given.log("log", "Completed", 0, 60);
        assertUnprotected("ArchiverStopped", "nothing later has been stored");

        given.backup("later", "Full", 61, "");
        assertThat(judge().isProtected()).isTrue();
    }

    @Test
    void aRunThatGaveNoBackupIsOverdueAfterTenMinutes() {
        withoutArchiving();
        now = at(24 * 60 + 15);
        assertThat(judge().isProtected()).isTrue();

        now = now.plusSeconds(1);
        assertUnprotected("ScheduleOverdue", "was due at " + at(24 * 60 + 5), "No Backup was created");

        Backup run = given.backup("run", "Full", 24 * 60 + 6, "phase: Running");
        assertThat(judge().isProtected()).isTrue();
        run.setStatus(run.status().withPhase(Backup.FAILED).withFailureReason("No space."));
        assertUnprotected("ScheduleOverdue", "Backup run is Failed");
        assertThat(judge().lastFailure().message()).isEqualTo("No space.");
    }

    @Test
    void aScheduleThatCanNeverRunIsOverdue() {
        entries = entries.replace("5 12 * * *", "every night");

        assertUnprotected("ScheduleOverdue", "never runs");
    }

    @Test
    void withoutAScheduleABackupProtectsForADay() {
        withoutArchiving();
        entries = entries.replace("true", "false");
        assertThat(judge().isProtected()).isTrue();
        assertThat(judge().message()).contains("No schedule is enabled");

        now = at(25 * 60);
        assertUnprotected("NotScheduled", "Create or enable a BackupSchedule");
    }

    @Test
    void aRepositoryThatIsNotReady() {
        repoPhase = "Failed";

        assertUnprotected("RepositoryNotReady", "main is Failed");
    }

    @Test
    void theBackupsOfALostClusterDoNotProtectItsNamesake() {
        given.backups.forEach(backup -> backup.getMetadata().getLabels().put(Labels.CLUSTER_UID, "lost"));
        policy.getMetadata()
                .setOwnerReferences(List.of(
                        new OwnerReference("apps.kubeblocks.io/v1", null, true, "Cluster", "shop", "namesake")));

        assertUnprotected("NoUsableBase", "of an earlier database");
        assertThat(judge().windows()).hasSize(1);
    }

    @Test
    void backupsThatCompleteButCannotBeRestoredProtectNothing() {
        withoutArchiving();
        given.incremental("orphan", 30, "gone");

        assertUnprotected("NoUsableBase", "Backup orphan is the newest", "its parent gone does not exist");
    }

    @Test
    void aPolicyCanAllowTheLagOfAnIdleDatabase() {
        now = at(150);
        policy.getMetadata().setAnnotations(Map.of(Labels.MAX_LAG, "2h"));

        assertThat(judge().isProtected()).isTrue();
    }
}
