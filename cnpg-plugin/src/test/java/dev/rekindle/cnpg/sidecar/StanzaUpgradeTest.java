package dev.rekindle.cnpg.sidecar;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.RUNNING;
import static dev.rekindle.cnpg.Samples.cluster;
import static dev.rekindle.cnpg.Samples.segment;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.failure;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.info;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.initialize;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.layoutIn;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.success;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.cnpg.PostgresCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** In each test, database 100 has archived on PostgreSQL 15 from this volume. */
class StanzaUpgradeTest {
    private static final PostgresCluster CLUSTER = cluster(ARCHIVES, RUNNING);

    private final Layout layout;
    private PgBackRestStandIn pgBackRest;

    StanzaUpgradeTest(@TempDir Path root) throws Exception {
        layout = layoutIn(root, "db-1");
        Files.createFile(Files.createDirectories(layout.wal()).resolve(segment(1)));
        configure("");
        initialize(layout, 15, 100);
        push(CLUSTER);
        pgBackRest.ran.clear();
    }

    private void configure(String configuration) {
        pgBackRest = new PgBackRestStandIn(configuration);
        pgBackRest.on("archive-push", line -> success(""));
        pgBackRest.on("stanza-upgrade", line -> success(""));
        stanzaHolds("{id: 1, repo-key: 1, system-id: 100}");
    }

    private void stanzaHolds(String databases) {
        pgBackRest.on("info", line -> info("db: [%s]".formatted(databases)));
    }

    /** Each push has an archiver of its own, since an upgrade restarts the Pod. */
    private void push(PostgresCluster cluster) throws IOException, InterruptedException {
        new WalArchiver(pgBackRest, layout).archive(cluster, layout.wal().resolve(segment(1)));
    }

    @Test
    void theFirstPushAfterAMajorUpgradeUpgradesTheStanzaOnce() throws Exception {
        initialize(layout, 18, 200);

        push(CLUSTER);
        push(CLUSTER);

        assertThat(pgBackRest.ran).containsExactly("info", "stanza-upgrade", "archive-push", "archive-push");
    }

    @Test
    void aBackupThatComesBeforeTheFirstPushUpgradesItToo() throws Exception {
        initialize(layout, 18, 200);

        new WalArchiver(pgBackRest, layout)
                .requireOwnStanza(CLUSTER, pgBackRest.require(CLUSTER, PostgresCluster.Role.ARCHIVE));

        assertThat(pgBackRest.ran).contains("stanza-upgrade");
    }

    @Test
    void anUpgradeThatReachedOnlyOneRepositoryIsFinished() throws Exception {
        initialize(layout, 18, 200);
        pgBackRest.on("stanza-upgrade", line -> failure(49, "no route to repo2"));
        assertThatThrownBy(() -> push(CLUSTER)).hasMessageContaining("no route");
        stanzaHolds(
                "{id: 1, repo-key: 1, system-id: 100}, {id: 2, repo-key: 1, system-id: 200}, {id: 1, repo-key: 2, system-id: 100}");
        pgBackRest.on("stanza-upgrade", line -> success(""));
        pgBackRest.ran.clear();

        push(CLUSTER);

        assertThat(pgBackRest.ran).containsExactly("info", "stanza-upgrade", "archive-push");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            another database of the same version | 15 | {id: 1, repo-key: 1, system-id: 100}
            another database of an older version | 14 | {id: 1, repo-key: 1, system-id: 100}
            a stanza that another Cluster took   | 18 | {id: 1, repo-key: 1, system-id: 100}, {id: 2, repo-key: 1, system-id: 300}
            a stanza that does not exist         | 18 | ''
            """)
    void onlyANewerVersionOfTheStanzasOwnDatabaseUpgradesIt(String what, int version, String databases)
            throws Exception {
        initialize(layout, version, 200);
        stanzaHolds(databases);

        push(CLUSTER);

        assertThat(pgBackRest.ran).as(what).doesNotContain("stanza-upgrade");
    }

    @Test
    void anUpgradedCopyDoesNotTakeOverTheStanzaOfItsSource() throws Exception {
        initialize(layout, 18, 200);

        push(cluster(
                "plugins: [{name: %s, parameters: {pgbackrestObjectName: of-the-source}}]"
                        .formatted(PostgresCluster.PLUGIN),
                RUNNING));

        assertThat(pgBackRest.ran).containsExactly("archive-push");
    }

    @Test
    void aStanzaThatItsOwnerManagesIsLeftAlone() throws Exception {
        configure("createStanza: Disabled");
        initialize(layout, 18, 200);

        push(CLUSTER);

        assertThat(pgBackRest.ran).containsExactly("archive-push");
    }

    @Test
    void aRecordThatCannotBeWrittenOrReadDoesNotStopArchiving() throws Exception {
        Path record = layout.dataDirectory().resolveSibling(".rekindle-archived");
        Files.delete(record);
        Files.createDirectories(record.resolve("in-the-way"));

        push(CLUSTER);

        assertThat(pgBackRest.ran).containsExactly("archive-push");
    }
}
