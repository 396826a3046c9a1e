package dev.rekindle.web.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.Restore;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class RestoreViewTest {
    private static final Instant NOW = Instant.parse("2026-01-01T00:01:40Z");
    private static final Restore RESTORE = Json.readYaml("""
            metadata: {name: r, namespace: prod, creationTimestamp: '2026-01-01T00:00:00Z'}
            spec:
              backup: {name: nightly, namespace: prod}
              env: [{name: PASSWORD, value: open-sesame}]
            status:
              phase: Running
              startTimestamp: '2026-01-01T00:00:20Z'
              plan:
                selectedTarget: ''
                steps:
                - {name: data, kind: PrepareData, backupName: nightly}
                - {name: load, kind: PostReadyJob, backupName: nightly}
              actions:
                prepareData:
                - {name: data, objectKey: Job/a, index: 0, status: Completed, startTime: '2026-01-01T00:00:20Z', endTime: '2026-01-01T00:00:30Z'}
                - name: data
                  objectKey: Job/b
                  index: 1
                  status: Failed
                  endTime: '2026-01-01T00:01:10Z'
                  env: [{name: PASSWORD, source: Restore}, {name: FORGED, source: Restore, dropped: true}]
            """, Restore.class);

    @Test
    void aValueInTheSpecIsNeverShown() {
        assertThat(Answers.MAPPER.writeValueAsString(RestoreView.of(RESTORE, NOW)))
                .contains("PASSWORD")
                .doesNotContain("open-sesame");
    }

    @Test
    void droppedVariablesAreCountedAndComeFirst() {
        RestoreView.ActionView action = RestoreView.of(RESTORE, NOW).actions().get(1);

        assertThat(action.dropped()).isEqualTo(1);
        assertThat(action.envForgeriesFirst()).map(EnvReceipt::name).containsExactly("FORGED", "PASSWORD");
    }

    @Test
    void aStepsBarCoversAllItsJobsAndShowsTheWorstState() {
        assertThat(Span.timeline(RESTORE, NOW))
                .map(span -> "%s from %d for %d".formatted(span.state(), span.left(), span.width()))
                .containsExactly("Completed from 0 for 200", "Failed from 200 for 500", "Not started from 0 for 0");
    }
}
