package dev.rekindle.cnpg.sidecar;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.RECOVERS;
import static dev.rekindle.cnpg.Samples.RUNNING;
import static dev.rekindle.cnpg.Samples.cluster;
import static dev.rekindle.cnpg.Samples.recovers;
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
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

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
    void aFileThatIsArchivedIsDeliveredWhateverAnEarlierPrefetchFound() throws Exception {
        // Up to 1.30 the host does not say that pg_rewind is asking, which reads backwards and aborts at any error.
        PostgresCluster running = cluster(ARCHIVES, RUNNING);
        archiveSegments(1, 2);
        restore(running, 2);
        restore(running, 1);
        assertThat(destination).hasContent(segment(1));
        assertThat(failureOf(running, 3).code()).isEqualTo(Code.NOT_FOUND);
    }

    @ParameterizedTest
    @CsvSource({"1, 3, true", "1, 5, false", "2, 3, true", "current, 3, true", "current, 5, false"})
    void theHoleGuardFollowsTheTargetTimeline(String timeline, int missing, boolean hole) {
        Map<String, String> listings = Map.of(
                "18-1",
                "0000000100000000\n00000002.history\n0000000200000000\n0000000300000000",
                "0000000100000000",
                segment(4) + "-sum.gz\n" + segment(6) + ".partial-sum.gz",
                "0000000200000000",
                "000000020000000000000004-sum.gz");
        pgBackRest.on(
                "info",
                line -> info(
                        "archive: [{id: 18-1, database: {repo-key: 1}, min: '%s', max: '000000030000000000000009'}]"
                                .formatted(segment(1))));
        pgBackRest.on(
                "repo-ls",
                line -> success(listings.get(
                        Path.of(line.get(line.size() - 1)).getFileName().toString())));

        PluginException answer =
                failureOf(cluster(recovers("recoveryTarget: {targetTLI: '%s'}".formatted(timeline)), ""), missing);

        assertThat(answer.code()).isEqualTo(hole ? Code.FAILED_PRECONDITION : Code.NOT_FOUND);
    }

    @Test
    void aPromotionByTokenFallsBackOnThePartialSegment() throws Exception {
        archived.add(segment(4) + ".partial");

        restore(cluster(RECOVERS + ", replica: {source: old, promotionToken: t}", RUNNING), 4);

        assertThat(destination).hasContent(segment(4) + ".partial");
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "2"})
    void aTargetTimelineWhoseNewestFolderHasNoWholeSegmentDoesNotHideAHole(String timeline) {
        Map<String, String> listings = Map.of(
                "18-1",
                "0000000100000000\n0000000100000001\n00000002.history",
                "0000000100000000",
                segment(9) + "-sum.gz",
                "0000000100000001",
                "000000010000000100000000.partial-sum.gz");
        pgBackRest.on(
                "info",
                line -> info("archive: [{id: 18-1, database: {repo-key: 1}, max: '%s'}]".formatted(segment(9))));
        pgBackRest.on(
                "repo-ls",
                line -> success(listings.get(
                        Path.of(line.get(line.size() - 1)).getFileName().toString())));
        assertThat(failureOf(cluster(recovers("recoveryTarget: {targetTLI: '%s'}".formatted(timeline)), ""), 5))
                .hasMessageContaining("goes on to " + segment(9));
    }

    @Test
    void afterAMajorUpgradeOnlyTheReplayedDatabasesWalCanShowAHole() throws IOException {
        pgBackRest.on("info", line -> info("""
                {db: [{id: 1, repo-key: 1, system-id: 100}, {id: 2, repo-key: 1, system-id: 200}, {id: 1, repo-key: 2, system-id: 200}],
                archive: [{id: 15-1, database: {id: 1, repo-key: 1}, max: '%s'}, {id: 18-2, database: {id: 2, repo-key: 1}, max: '%s'},
                  {id: 18-1, database: {id: 1, repo-key: 2}, max: '%2$s'}]}""".formatted(segment(3), segment(9))));

        PgBackRestStandIn.initialize(layout, 15, 100);
        assertThat(failureOf(RECOVERING, 2)).hasMessageContaining("goes on to " + segment(3));
        assertThat(failureOf(RECOVERING, 4).code()).isEqualTo(Code.NOT_FOUND);
        PgBackRestStandIn.initialize(layout, 18, 200);
        assertThat(failureOf(RECOVERING, 6)).hasMessageContaining("goes on to " + segment(9));
    }
}
