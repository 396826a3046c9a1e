package dev.rekindle.dp.backup.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.kube.control.internal.Reconciler;
import dev.rekindle.kube.model.JobImages;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class BackupDecisionsTest {
    private static final Instant NOON = Instant.parse("2026-03-05T12:00:00Z");
    private static final String OWN = "finalizers: [rekindle.dev/cleanup]";

    private static Backup backup(String metadata, String status) {
        return Json.readYaml(
                "{metadata: {name: b, %s}, spec: {backupPolicyName: p, retentionPeriod: 1d}, status: {%s}}"
                        .formatted(metadata, status),
                Backup.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            uid: u                                                                          | New       | ACTIVE
            uid: u                                                                          | Running   | SETTLED
            uid: u                                                                          | Completed | SETTLED
            deletionTimestamp: now                                                          | Completed | SETTLED
            OWN                                                                             | Completed | ACTIVE
            OWN, deletionTimestamp: now                                                     | Running   | ACTIVE
            OWN, deletionTimestamp: now                                                     | Completed | CLEANING_UP
            annotations: {dataprotection.kubeblocks.io/skip-reconciliation: 'true'}         | New       | CLEANING_UP
            """)
    void aBackupThatAnotherControllerTookIsLeftAloneAndARunningOneEndsBeforeItIsDeleted(
            String metadata, String phase, Reconciler.Stage stage) {
        assertThat(new BackupReconciler(new JobImages("", ""), 0)
                        .stageOf(backup(metadata.replace("OWN", OWN), "phase: " + phase)))
                .isEqualTo(stage);
    }

    @Test
    void aBackupExpiresItsPeriodAfterItsEnd() {
        BackupStatus status = BackupExpiry.withExpiry(backup("", "completionTimestamp: '%s'".formatted(NOON)), NOON);
        assertThat(BackupExpiry.hasExpired(status, NOON.plus(Duration.ofDays(1)).minusSeconds(1)))
                .isFalse();
        assertThat(BackupExpiry.hasExpired(status, NOON.plus(Duration.ofDays(1))))
                .isTrue();
        assertThat(status.deletionFailureReason()).isNull();
    }

    @Test
    void anEndInTheFutureIsNamedInTheStatus() {
        assertThat(BackupExpiry.withExpiry(backup("", "completionTimestamp: '2099-01-01T00:00:00Z'"), NOON)
                        .deletionFailureReason())
                .contains("lies in the future");
    }

    @Test
    void aLogStopsWhenItsScheduleNoLongerWantsItAndAStopIsCarriedThrough() {
        String scheduled = "labels: {%s: s}".formatted(Labels.SCHEDULE);
        Optional<BackupSchedule.Entry> wanted =
                Optional.of(Json.readYaml("backupMethod: wal", BackupSchedule.Entry.class));
        assertThat(ContinuousBackupReconciler.mustStop(backup(scheduled, ""), wanted))
                .isFalse();
        assertThat(ContinuousBackupReconciler.mustStop(backup("", ""), Optional.empty()))
                .isFalse();
        assertThat(ContinuousBackupReconciler.mustStop(backup(scheduled, ""), Optional.empty()))
                .isTrue();
        assertThat(ContinuousBackupReconciler.mustStop(backup(scheduled, "actions: [{phase: Completed}]"), wanted))
                .isTrue();
    }

    @Test
    void aLogThatArchivedNothingEndsAsFailed() {
        Backup empty = backup("", "phase: Running");
        Backup archived = backup("", "phase: Running, timeRange: {start: '%1$s', end: '%1$s'}".formatted(NOON));
        assertThat(ContinuousBackupReconciler.ended(empty.status(), empty.getSpec(), NOON)
                        .phase())
                .isEqualTo(Backup.FAILED);
        assertThat(ContinuousBackupReconciler.ended(archived.status(), archived.getSpec(), NOON)
                        .phase())
                .isEqualTo(Backup.COMPLETED);
    }

    @Test
    void anArchiverIsOverdueAfterThreeRoundsAndFiveMinutesWithoutAReport() {
        Duration round = Duration.ofMinutes(2);
        Instant limit = NOON.plus(Duration.ofMinutes(11));
        assertThat(Archivers.overdue(null, NOON, round, "The Pod runs.", limit.minusSeconds(1)))
                .isEmpty();
        assertThat(Archivers.overdue(null, NOON, round, "The Pod runs.", limit).orElseThrow())
                .contains("since " + NOON, "The Pod runs.");
        assertThat(Archivers.overdue(
                        backup("", "timeRange: {end: '%s'}".formatted(limit))
                                .status()
                                .timeRange(),
                        NOON,
                        round,
                        "",
                        limit))
                .isEmpty();
    }

    @Test
    void aPodOnANodeThatDoesNotAnswerHoldsUpASuccessorButNotTheBackupsEnd() {
        Pod stopping = Json.readYaml(
                "{metadata: {deletionTimestamp: '%s', labels: {%s: u}}, status: {phase: Running}}"
                        .formatted(NOON, Labels.BACKUP_UID),
                Pod.class);
        ArchiverPods pods = new ArchiverPods("u", List.of(stopping));
        assertThat(pods.liveAndReachable(NOON.plusSeconds(30))).hasSize(1);
        assertThat(pods.liveAndReachable(NOON.plusSeconds(31))).isEmpty();
        assertThat(pods.live()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            status: {baseBackupName: b}                                                                                     | true
            status: {path: /n/b/inside}                                                                                     | true
            {metadata: {labels: {dataprotection.kubeblocks.io/backup-type: Continuous}}, spec: {backupPolicyName: p}}       | true
            {spec: {backupPolicyName: p}, status: {path: /n/b2}}                                                            | false
            """)
    void aBackupThatCannotBeDecodedHoldsOnlyWhatItCouldNeed(String other, boolean holds) {
        assertThat(BackupHolds.mayDependOn(Json.readYaml(other, JsonNode.class), backup("", "path: /n/b")))
                .isEqualTo(holds);
    }

    @Test
    void aDisabledScheduleEntryYieldsItsNameToAnEnabledOne() {
        BackupSchedule schedule = Json.readYaml(
                "spec: {schedules: [{backupMethod: full}, {backupMethod: full, enabled: true}, {backupMethod: dump}]}",
                BackupSchedule.class);
        assertThat(BackupScheduleReconciler.entriesThatCount(schedule))
                .extracting(BackupSchedule.Entry::nameOrMethod, BackupSchedule.Entry::on)
                .containsExactly(tuple("full", true), tuple("dump", false));
    }
}
