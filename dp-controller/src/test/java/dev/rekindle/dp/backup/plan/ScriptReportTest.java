package dev.rekindle.dp.backup.plan;

import static dev.rekindle.dp.backup.plan.PlannerInputs.NOON;
import static dev.rekindle.dp.backup.plan.PlannerInputs.assertRefused;
import static dev.rekindle.dp.backup.plan.PlannerInputs.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupActionBuilder;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupStatusBuilder;
import dev.rekindle.api.decision.Reason;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScriptReportTest {
    private static Optional<Pod> podThatEnded(String phase, String message) {
        return Optional.of(Json.readYaml(
                "{status: {phase: %s, containerStatuses: [{state: {terminated: {message: '%s'}}}]}}"
                        .formatted(phase, message),
                Pod.class));
    }

    private static BackupStatus.TimeRange hours(int start, int end) {
        return new BackupStatus.TimeRange(NOON.plus(Duration.ofHours(start)), NOON.plus(Duration.ofHours(end)), null);
    }

    private static BackupAction reported(String size, BackupStatus.TimeRange range) {
        return new ScriptReport(size, range, List.of())
                .into(BackupActionBuilder.builder().build());
    }

    private static BackupStatus statusOf(BackupAction... actions) {
        return BackupStatusBuilder.builder().actions(List.of(actions)).build();
    }

    @Test
    void aScriptCanReportOnlyItsSizeTimeRangeAndExtras() {
        String message =
                " {\"totalSize\": \"5\", \"extras\": [{\"lsn\": \"0/1\"}], \"path\": \"/elsewhere\", \"phase\": \"Completed\"}";

        assertThat(value(ScriptReport.of(podThatEnded("Succeeded", message))))
                .isEqualTo(new ScriptReport("5", null, List.of(Map.of("lsn", "0/1"))));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "null", "done", "[]", "{\"totalSize\": \"5"})
    void anUnreadableReportFailsTheBackup(String message) {
        assertRefused(
                ScriptReport.of(podThatEnded("Succeeded", message)),
                Reason.JobFailed,
                "$DP_BACKUP_INFO_FILE could not be read");
    }

    @Test
    void theReportOfAFailedPodDoesNotStandInForALostReport() {
        assertRefused(ScriptReport.of(Optional.empty()), Reason.JobVanished, "removed before its report was read");
        assertRefused(
                ScriptReport.of(podThatEnded("Failed", "{}")),
                Reason.JobVanished,
                "removed before its report was read");
    }

    @Test
    void aSizeThatIsNotAQuantityIsDropped() {
        assertThat(reported("lots", null).totalSize()).isNull();
        assertThat(reported("2Gi", null).totalSize()).isEqualTo("2Gi");
    }

    @Test
    void aFullBackupSpansAllItsCopies() {
        BackupStatus status = ScriptReport.summed(
                statusOf(reported("1Ki", hours(0, 2)), reported("6", hours(1, 3)), reported(null, null)));

        assertThat(status.timeRange()).isEqualTo(hours(0, 3));
        assertThat(status.totalSize()).isEqualTo("1030");
    }

    @Test
    void aContinuousBackupHoldsOnlyTheTimesThatEveryArchiverHolds() {
        BackupAction first = reported("1", hours(0, 2));

        assertThat(ScriptReport.overlapped(statusOf(first, reported("1", hours(1, 3))))
                        .timeRange())
                .isEqualTo(hours(1, 2));
        assertThat(ScriptReport.overlapped(statusOf(first, reported("1", null))).timeRange())
                .isNull();
        assertThat(ScriptReport.overlapped(statusOf(first, reported("1", new BackupStatus.TimeRange(NOON, null, null))))
                        .timeRange())
                .isNull();
    }
}
