package dev.rekindle.web.view.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.StanzaStatus;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StanzaViewTest {
    private static final Instant NOW = Instant.parse("2026-01-01T12:00:00Z");
    private static final String HEALTHY = """
            checkedAt: '2026-01-01T11:58:00Z', lastArchivedAt: '2026-01-01T11:57:00Z', lastBackup: {id: F, stoppedAt: '2026-01-01T03:00:00Z'},
            recoveryWindow: {start: '2026-01-01T03:00:01Z', end: '2026-01-01T11:57:00Z'}""";

    private static List<StanzaView> views(String status, GenericKubernetesResource... events) {
        Archive archive = Json.readYaml(
                "{metadata: {name: store, namespace: prod}, status: {%s}}".formatted(status), Archive.class);
        return StanzaView.allOf(archive, List.of(events), NOW).toList();
    }

    private static StanzaView view(String fields, GenericKubernetesResource... events) {
        return views("stanzas: {shop: {%s}}".formatted(fields), events).get(0);
    }

    private static GenericKubernetesResource event(String stanza, String field, String value) {
        Map<String, String> annotations =
                Map.of(StanzaStatus.STANZA_ANNOTATION, stanza, StanzaStatus.FIELD_PREFIX + field, value);
        return Json.convert(Map.of("metadata", Map.of("annotations", annotations)), GenericKubernetesResource.class);
    }

    @ParameterizedTest
    @CsvSource({
        "Archiving, 11:56, Recoverable", "Archiving, 11:58, Failing",
        "Reading, 11:57, Recoverable", "Reading, 11:59, Failing"
    })
    void aFailureCountsUntilTheSameWorkSucceeds(String work, String time, StanzaView.State state) {
        String failure = ", lastFailure: {work: %s, failedAt: '2026-01-01T%s:00Z', message: m}".formatted(work, time);

        assertThat(view(HEALTHY + failure).state()).isEqualTo(state);
    }

    @Test
    void anOldReportAGapOrNoBackupIsNotRecoverable() {
        assertThat(view(HEALTHY.replace("11:58", "11:44")).state()).isEqualTo(StanzaView.State.Stale);
        assertThat(view(HEALTHY.replace("{start", "{missingWal: S7, start")).message())
                .contains("S7 is missing");
        assertThat(view(HEALTHY.replace("{start", "{strayWal: S7, start")).message())
                .contains("S7 is not on");
        assertThat(view("checkedAt: '2026-01-01T11:58:00Z'").state()).isEqualTo(StanzaView.State.Unrecoverable);
    }

    @Test
    void aFailedBackupCountsUntilTheNextBackupWhateverElseFailsMeanwhile() {
        String later =
                ", lastFailure: {work: Archiving, failedAt: '2026-01-01T04:00:00Z'}, lastBackupFailedAt: '2026-01-01T%s:00Z'";

        assertThat(view(HEALTHY + later.formatted("03:01")).state()).isEqualTo(StanzaView.State.Failing);
        assertThat(view(HEALTHY + later.formatted("02:59")).state()).isEqualTo(StanzaView.State.Recoverable);
    }

    @Test
    void theNewerOfTheStatusAndTheEventCounts() {
        assertThat(view(HEALTHY, event("shop", "checkedAt", "\"2026-01-01T11:59:00Z\""))
                        .recoveryWindow())
                .isNull();
        assertThat(view(HEALTHY, event("shop", "checkedAt", "\"2026-01-01T11:50:00Z\""))
                        .recoveryWindow())
                .isNotNull();
    }

    @Test
    void anEventThatCannotBeReadHidesNoOtherStanza() {
        assertThat(views(
                        "stanzas: {shop: {%s}}".formatted(HEALTHY),
                        event("broken", "checkedAt", "{"),
                        event("empty", "lastFailure", "{}")))
                .map(view -> view.stanza() + " " + view.state())
                .containsExactly("empty Stale", "shop Recoverable");
    }
}
