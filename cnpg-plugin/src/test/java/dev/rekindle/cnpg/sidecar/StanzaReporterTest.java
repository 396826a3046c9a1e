package dev.rekindle.cnpg.sidecar;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.RUNNING;
import static dev.rekindle.cnpg.Samples.cluster;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.info;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.cnpg.ApiStandIn;
import dev.rekindle.cnpg.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The reports run on the test's own thread. StanzaStatusNodeIT has them with real parts. */
class StanzaReporterTest {
    private final PgBackRestStandIn pgBackRest = new PgBackRestStandIn("");
    private final List<JsonNode> statuses = new ArrayList<>();
    private final List<String> events = new ArrayList<>();
    private final List<String> removed = new ArrayList<>();
    private final StanzaReporter reporter;
    private boolean prunes;
    private boolean down;

    private final Archive archive = Samples.archive("own");

    StanzaReporterTest(@TempDir Path root) throws IOException, InterruptedException {
        Layout layout = PgBackRestStandIn.layoutIn(root, "db-1");
        WalArchiver archiver = new WalArchiver(pgBackRest, layout);
        reporter = new StanzaReporter(ApiStandIn.answering(this::answer), pgBackRest, layout, archiver, Runnable::run);
        pgBackRest.on("archive-push", line -> PgBackRestStandIn.success(""));
        archiver.archive(cluster(ARCHIVES, RUNNING), Files.createFile(root.resolve(Samples.segment(1))));
        pgBackRest.ran.clear();
        pgBackRest.on("info", line -> info("repo: [{key: 1, status: {code: 2}}]"));
        reporter.observe(cluster(ARCHIVES, RUNNING));
    }

    private String answer(String method, String path, JsonNode body) {
        if (down || (path.contains("/events/") && events.isEmpty())) {
            throw ApiStandIn.refusal(down ? 503 : 404);
        }
        if (path.contains("/events")) {
            events.add(method + " " + body.at("/metadata/annotations").has(StanzaStatus.FIELD_PREFIX + "lastFailure"));
            return "{}";
        }
        if (path.endsWith("/status")) {
            statuses.add(body.at("/status/stanzas/db"));
            body.at("/status/stanzas").forEachEntry((name, status) -> {
                if (status.isNull()) {
                    removed.add(name);
                }
            });
            return prunes ? "status: {}" : body.toString();
        }
        return path.contains("/archives/") ? Json.write(archive) : "{metadata: {}, items: []}";
    }

    @Test
    void onlyTheFirstSegmentIsReportedAtOnceAndAnOldWindowIsRemoved() {
        reporter.segmentArchived();
        reporter.segmentArchived();

        assertThat(statuses).hasSize(1);
        assertThat(statuses.get(0).path("recoveryWindow").isNull()).isTrue();
        assertThat(statuses.get(0).has("lastFailure"))
                .as("the last failure is left alone")
                .isFalse();
        assertThat(events).isEmpty();
    }

    @Test
    void aRepeatedFailureIsWrittenOnceAndItsEndAtOnce() {
        reporter.archivingFailed(new IOException("first"));
        reporter.archivingFailed(new IOException("second"));
        reporter.segmentArchived();

        assertThat(statuses)
                .map(status -> status.at("/lastFailure/message").asString("none"))
                .containsExactly("first", "none");
    }

    @Test
    void aStandbyReportsItsFailuresButNoWindow() {
        reporter.observe(cluster(ARCHIVES, "currentPrimary: db-2"));

        reporter.refresh();
        reporter.backupFailed(new IOException("no answer"));

        assertThat(statuses)
                .map(status -> status.at("/lastFailure/work").asString())
                .containsExactly("Backup");
        assertThat(pgBackRest.ran).isEmpty();
    }

    @Test
    void aRepositoryThatIsDownIsAFailureAndKeepsTheLastWindow() {
        pgBackRest.on("info", line -> info("repo: [{key: 1, status: {code: 99, message: refused}}]"));

        reporter.refresh();

        assertThat(statuses).singleElement().satisfies(status -> {
            assertThat(status.propertyNames()).containsExactly("cluster", "lastFailure");
            assertThat(status.at("/lastFailure/work").asString()).isEqualTo("Reading");
        });
    }

    @Test
    void aFailureOutlastsAnOutageOfTheApiServer() {
        down = true;
        reporter.backupFailed(new IOException("disk full"));
        down = false;

        reporter.refresh();

        assertThat(statuses.get(0).at("/lastFailure/message").asString()).isEqualTo("disk full");
    }

    @Test
    void whatTheCrdDropsGoesIntoOneEvent() {
        prunes = true;

        reporter.refresh();
        reporter.backupFailed(new IOException("disk full"));

        assertThat(events)
                .as("the method, and whether it sets the last failure")
                .containsExactly("POST false", "PATCH true");
    }

    @Test
    void aClusterThatHasArchivedNothingIntoAStanzaLeavesItsReportAlone() {
        reporter.observe(cluster(ARCHIVES.replace("own", "other"), RUNNING));

        reporter.backupEnded();

        assertThat(statuses).isEmpty();
    }

    @Test
    void beyondAHundredStanzasTheOldestReportsGo() {
        Map<String, StanzaStatus> stanzas = new HashMap<>();
        IntStream.range(0, 102)
                .forEach(age -> stanzas.put(
                        "s" + age,
                        new StanzaStatus(
                                null, Instant.now().minus(Duration.ofDays(age)), null, null, null, null, null)));
        archive.setStatus(new Archive.State(stanzas));

        reporter.refresh();

        assertThat(removed).containsExactlyInAnyOrder("s100", "s101");
    }
}
