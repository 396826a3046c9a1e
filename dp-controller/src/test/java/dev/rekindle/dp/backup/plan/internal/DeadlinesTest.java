package dev.rekindle.dp.backup.plan.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.decision.Reason;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeadlinesTest {
    private static final Instant CREATED = Instant.parse("2026-03-01T00:00:00Z");

    /** The Job is two hours old, and has no Pod. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {}                                        |                      | true
            {active: 1}                               |                      | false
            {uncountedTerminatedPods: {failed: [uid]}} |                      | false
            {failed: 1}                               |                      | false
            {failed: 1}                               | 2026-03-01T01:50:00Z | false
            {failed: 1}                               | 2026-03-01T01:20:00Z | true
            """)
    void aJobWhosePodWasRemovedGetsTheTimeToStartAnother(String status, String refusedSince, boolean fails) {
        Job job = Json.readYaml(
                "{metadata: {creationTimestamp: '%s'}, status: %s}".formatted(CREATED, status), Job.class);
        List<Event> warnings = Stream.ofNullable(refusedSince)
                .map(time -> Json.readYaml("firstTimestamp: '" + time + "'", Event.class))
                .toList();

        assertThat(Deadlines.notStarted(
                                CREATED,
                                job,
                                List.of(),
                                warnings,
                                Reason.WaitingForPod.because("No Pod."),
                                CREATED.plus(Duration.ofHours(2)))
                        .isPresent())
                .isEqualTo(fails);
    }

    @ParameterizedTest
    @CsvSource({"90m, 90", "3d, 4320", "1h30m, 90", "0, refused", "soon, refused", "-1h, refused"})
    void aTimeoutIsALengthOfTimeOrIsRefused(String text, String minutes) {
        Backup backup = Json.readYaml(
                "metadata: {annotations: {%s: '%s'}}".formatted(Labels.BACKUP_TIMEOUT, text), Backup.class);

        assertThat(Deadlines.objection(backup, new BackupPolicy())
                        .map(problem -> "refused")
                        .orElseGet(() -> Long.toString(
                                Deadlines.of(backup, Optional.empty()).timeout().toMinutes())))
                .isEqualTo(minutes);
    }
}
