package dev.rekindle.cnpg.sidecar;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.RECOVERS;
import static dev.rekindle.cnpg.Samples.RUNNING;
import static dev.rekindle.cnpg.Samples.cluster;
import static dev.rekindle.cnpg.Samples.segment;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.failure;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.info;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.layoutIn;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.success;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Exit;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.PluginException.Code;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WalRestorerTest {
    private static final PostgresCluster RECOVERING = cluster(RECOVERS, "");

    private final PgBackRestStandIn pgBackRest = new PgBackRestStandIn("wal: {maxParallel: 2}");
    private final Set<String> archived = new HashSet<>();
    private final Path destination;
    private final Layout layout;
    private final WalRestorer restorer;

    WalRestorerTest(@TempDir Path root) {
        destination = root.resolve("RECOVERYXLOG");
        layout = layoutIn(root, "db-2");
        restorer = new WalRestorer(pgBackRest, layout);
        pgBackRest.on("archive-get", this::archiveGet);
    }

    /** Each file holds its own name. */
    private Exit archiveGet(List<String> arguments) throws IOException {
        String name = arguments.get(arguments.size() - 2);
        if (!archived.contains(name)) {
            return failure(1, "");
        }
        Files.writeString(Path.of(arguments.get(arguments.size() - 1)), name);
        return success("");
    }

    private void archiveSegments(int... numbers) {
        IntStream.of(numbers).forEach(number -> archived.add(segment(number)));
        pgBackRest.on(
                "info", arguments -> info("archive: [{id: 18-1, max: '%s'}]".formatted(Collections.max(archived))));
    }

    private void restore(PostgresCluster cluster, int number) throws IOException, InterruptedException {
        restorer.restore(new WalRestorer.Request(cluster, segment(number), destination, false));
    }

    private PluginException failureOf(PostgresCluster cluster, int number) {
        return catchThrowableOfType(PluginException.class, () -> restore(cluster, number));
    }

    private Path marker(int number) {
        return layout.absenceMarkers().resolve(segment(number));
    }

    @Test
    void theEndOfTheArchiveEndsTheReplay() {
        archiveSegments(1, 2);
        PluginException end = failureOf(RECOVERING, 3);

        assertThat(end.code()).isEqualTo(Code.NOT_FOUND);
        assertThat(WalService.mustRetry(RECOVERING, end)).isFalse();
        assertThat(marker(3)).exists();
    }

    @Test
    void aHoleInTheArchiveIsNotItsEnd() {
        archiveSegments(1, 5);
        PluginException hole = failureOf(RECOVERING, 2);

        assertThat(hole).hasMessageContaining("goes on to " + segment(5));
        assertThat(WalService.mustRetry(RECOVERING, hole)).isTrue();
        assertThat(marker(2)).doesNotExist();
    }

    @Test
    void aRepositoryThatIsDownIsNotTheEndOfTheArchive() {
        pgBackRest.on("archive-get", arguments -> failure(1, "WARN: repo2: [HostConnectError] refused"));
        PluginException outage = failureOf(RECOVERING, 2);

        assertThat(outage.code()).isEqualTo(Code.UNAVAILABLE);
        assertThat(WalService.mustRetry(RECOVERING, outage)).isTrue();
        assertThat(marker(2)).doesNotExist();
    }

    @Test
    void theEndIsNotDeclaredFromTheCatalogOfOnlySomeRepositories() {
        pgBackRest.on("info", arguments -> info("repo: [{key: 2, status: {code: 99}}]"));

        assertThat(failureOf(RECOVERING, 2).code()).isEqualTo(Code.UNAVAILABLE);
        assertThat(marker(2)).doesNotExist();
    }

    @Test
    void aRunningClusterGetsItsErrorsAtOnce() {
        assertThat(WalService.mustRetry(cluster(ARCHIVES, RUNNING), new IOException()))
                .isFalse();
        assertThat(WalService.mustRetry(RECOVERING, new IOException())).isTrue();
    }

    @Test
    void aFileThatArrivesLaterIsNoLongerMarkedAbsent() throws Exception {
        archiveSegments(1);
        failureOf(RECOVERING, 2);
        archiveSegments(2);

        restore(RECOVERING, 2);

        assertThat(marker(2)).doesNotExist();
        assertThat(destination).hasContent(segment(2));
    }

    @Test
    void aPrefetchedSegmentIsDeliveredWithoutAnotherDownload() throws Exception {
        archiveSegments(1, 2);
        restore(RECOVERING, 1);
        pgBackRest.ran.clear();

        restore(RECOVERING, 2);

        assertThat(destination).hasContent(segment(2));
        assertThat(pgBackRest.ran).isEmpty();
    }

    @Test
    void aSegmentPrefetchedFromAnotherStanzaIsNotUsed() throws Exception {
        archiveSegments(1, 2);
        restore(RECOVERING, 1);
        archived.clear();

        assertThat(failureOf(cluster(ARCHIVES, RUNNING), 2).code()).isEqualTo(Code.NOT_FOUND);
    }

    @Test
    void aStandbyIsToldOnceThatStreamingCanTakeOver() throws Exception {
        PostgresCluster running = cluster(ARCHIVES, RUNNING);
        archiveSegments(1);
        restore(running, 1);

        assertThat(failureOf(running, 2).code()).isEqualTo(Code.OUT_OF_RANGE);
        assertThat(failureOf(running, 2).code()).isEqualTo(Code.NOT_FOUND);
    }

    @Test
    void aPromotionByTokenFallsBackOnThePartialSegment() throws Exception {
        archived.add(segment(4) + ".partial");

        restore(cluster(RECOVERS + ", replica: {source: old, promotionToken: t}", RUNNING), 4);

        assertThat(destination).hasContent(segment(4) + ".partial");
    }
}
