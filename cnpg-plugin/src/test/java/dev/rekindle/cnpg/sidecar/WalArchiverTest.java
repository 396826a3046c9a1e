package dev.rekindle.cnpg.sidecar;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.REPOSITORY;
import static dev.rekindle.cnpg.Samples.RUNNING;
import static dev.rekindle.cnpg.Samples.cluster;
import static dev.rekindle.cnpg.Samples.segment;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.failure;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.info;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.layoutIn;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.success;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Exit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WalArchiverTest {
    private static final PostgresCluster CLUSTER = cluster(ARCHIVES, RUNNING);

    private final PgBackRestStandIn pgBackRest = new PgBackRestStandIn("wal: {maxParallel: 2}");
    private final List<String> pushed = new ArrayList<>();
    private final Layout layout;
    private final WalArchiver archiver;

    WalArchiverTest(@TempDir Path root) throws IOException {
        layout = layoutIn(root, "db-1");
        archiver = new WalArchiver(pgBackRest, layout);
        Path status = Files.createDirectories(layout.wal().resolve("archive_status"));
        for (int number = 1; number <= 3; number++) {
            Files.createFile(file(number));
            Files.createFile(status.resolve(segment(number) + ".ready"));
        }
        pgBackRest.on("archive-push", this::push);
    }

    private Path file(int number) {
        return layout.wal().resolve(segment(number));
    }

    private Exit push(List<String> arguments) {
        pushed.add(Path.of(arguments.get(arguments.size() - 1)).getFileName().toString());
        return success("");
    }

    private void archiveAsPostgreSqlDoes(int number) throws Exception {
        archiver.archive(CLUSTER, file(number));
        Files.delete(layout.wal().resolve("archive_status").resolve(segment(number) + ".ready"));
    }

    @Test
    void eachRequestStartsTheNextPushAndNoFileIsPushedTwice() throws Exception {
        archiveAsPostgreSqlDoes(1);
        assertThat(pushed).containsExactlyInAnyOrder(segment(1), segment(2));

        archiveAsPostgreSqlDoes(2);
        assertThat(pushed).endsWith(segment(3));

        archiveAsPostgreSqlDoes(3);
        assertThat(pushed).hasSize(3);
    }

    @Test
    void aCallerThatLeavesEndsThePushesAheadAndAcknowledgesNothing() throws Exception {
        archiveAsPostgreSqlDoes(1);
        pgBackRest.on("archive-push", line -> {
            Thread.currentThread().interrupt();
            return success("");
        });

        assertThatThrownBy(() -> archiver.archive(CLUSTER, file(2))).isInstanceOf(InterruptedException.class);

        assertThat(pgBackRest.cancelled).contains(file(2).toString(), file(3).toString());
    }

    /** Whoever mends the failure may empty the repository. */
    @ParameterizedTest
    @ValueSource(strings = {"has a different checksum", "archive.info is missing"})
    void aPushAheadCountsNoLongerOnceAnotherPushHasFailed(String error) throws Exception {
        pgBackRest.on("info", line -> info("repo: [{status: {code: 1}}]"));
        pgBackRest.on("stanza-create", line -> {
            pgBackRest.on("archive-push", this::push);
            return success("");
        });
        pgBackRest.on("archive-push", line -> line.contains(file(1).toString()) ? failure(45, error) : success(""));
        catchThrowable(() -> archiver.archive(CLUSTER, file(1)));

        pgBackRest.on("archive-push", this::push);
        archiveAsPostgreSqlDoes(1);
        archiveAsPostgreSqlDoes(2);

        assertThat(pushed).contains(segment(2));
    }

    @Test
    void aMarkerWithoutItsFileStopsNoOtherPush() throws Exception {
        Files.delete(file(2));

        archiver.archive(CLUSTER, file(1));

        assertThat(pushed).containsExactly(segment(1));
    }

    @Test
    void aFileThatChangedAfterItWasPushedAheadIsPushedAgain() throws Exception {
        archiver.archive(CLUSTER, file(1));
        Files.setLastModifiedTime(file(2), FileTime.from(Instant.EPOCH));
        pushed.clear();

        archiver.archive(CLUSTER, file(2));

        assertThat(pushed).contains(segment(2));
    }

    @Test
    void aFileWhosePushAheadFailedIsNotAcknowledged() throws Exception {
        pgBackRest.on(
                "archive-push", line -> line.contains(file(2).toString()) ? failure(49, "no route") : success(""));
        archiver.archive(CLUSTER, file(1));

        assertThatThrownBy(() -> archiver.archive(CLUSTER, file(2))).hasMessageContaining("no route");
        assertThat(archiver.lastFailure()).contains("no route");
    }

    @Test
    void theFirstPushCreatesTheStanza() throws Exception {
        pgBackRest.on(
                "archive-push",
                line -> pgBackRest.ran.contains("stanza-create")
                        ? push(line)
                        : failure(103, "archive.info is missing"));
        pgBackRest.on("info", line -> info("repo: [{status: {code: 1}}]"));
        pgBackRest.on("stanza-create", line -> success(""));

        archiver.archive(CLUSTER, file(1));

        assertThat(pushed).contains(segment(1));
    }

    private Path markAsNew() throws IOException {
        return Files.createFile(layout.dataDirectory().resolve(".check-empty-wal-archive"));
    }

    private void stanzaHolds(int first, int last) {
        pgBackRest.on(
                "info", line -> info("archive: [{min: '%s', max: '%s'}]".formatted(segment(first), segment(last))));
    }

    @Test
    void aNewClusterIsKeptOutOfAStanzaThatHoldsWalEvenOfTheSameNames() throws Exception {
        Path marker = markAsNew();
        stanzaHolds(1, 2);
        assertThatThrownBy(() -> archiver.archive(CLUSTER, file(1)))
                .hasMessageContainingAll("already holds WAL", "skipEmptyWalArchiveCheck");
        assertThat(pushed).isEmpty();
        assertThat(marker).exists();
    }

    @Test
    void aFirstPushThatWasCutOffIsNotTakenForAnotherClustersWal() throws Exception {
        Path marker = markAsNew();
        pgBackRest.on("info", line -> info("archive: []"));
        pgBackRest.on("archive-push", line -> failure(49, "cut off"));
        assertThatThrownBy(() -> archiver.archive(CLUSTER, file(1))).hasMessageContaining("cut off");
        pgBackRest.on("archive-push", this::push);

        stanzaHolds(1, 9);
        assertThatThrownBy(() -> new WalArchiver(pgBackRest, layout).archive(CLUSTER, file(1)))
                .hasMessageContaining("already holds WAL");
        stanzaHolds(1, 2);
        new WalArchiver(pgBackRest, layout).archive(CLUSTER, file(1));
        assertThat(marker).doesNotExist();
    }

    @Test
    void aStanzaThatCannotBeReadIsNotTakenForEmpty() throws Exception {
        markAsNew();
        pgBackRest.on("info", line -> info("repo: [{key: 1, status: {code: 99}}]"));
        assertThatThrownBy(() -> archiver.archive(CLUSTER, file(1))).hasMessageContaining("cannot be read");
        assertThat(pushed).isEmpty();
    }

    @Test
    void removingARepositoryAfterAFirstPushThatFailedDoesNotLockTheClusterOut() throws Exception {
        Path marker = markAsNew();
        PgBackRestStandIn twoRepositories =
                new PgBackRestStandIn(List.of(REPOSITORY, REPOSITORY.replace("bucket: b", "bucket: c")), "");
        twoRepositories.on("info", line -> info("archive: []"));
        twoRepositories.on("archive-push", line -> failure(104, "repo2: [ProtocolError] denied"));
        assertThatThrownBy(() -> new WalArchiver(twoRepositories, layout).archive(CLUSTER, file(1)))
                .hasMessageContaining("denied");

        stanzaHolds(1, 1);
        archiver.archive(CLUSTER, file(1));
        assertThat(marker).doesNotExist();
    }
}
