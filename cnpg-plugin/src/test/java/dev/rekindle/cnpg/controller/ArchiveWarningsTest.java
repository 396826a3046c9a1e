package dev.rekindle.cnpg.controller;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.RECOVERS;
import static dev.rekindle.cnpg.Samples.REPOSITORY;
import static dev.rekindle.cnpg.Samples.RUNNING;
import static dev.rekindle.cnpg.Samples.archive;
import static dev.rekindle.cnpg.Samples.cluster;
import static dev.rekindle.cnpg.Samples.recovers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.kube.model.Meta;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ArchiveWarningsTest {
    private static List<String> warnings(String spec, String status, Archive archive) {
        PostgresCluster cluster = cluster(spec, status);
        return ArchiveWarnings.of(ClusterArchives.of(cluster, cluster.uses(), Map.of(Meta.name(archive), archive)));
    }

    @Test
    void aSoundClusterGetsNoWarning() {
        assertThat(warnings(ARCHIVES, RUNNING, archive("own"))).isEmpty();
    }

    @Test
    void anUnusableArchiveIsNamed() {
        assertThat(warnings(ARCHIVES, RUNNING, archive("own", "repositories: []", "")))
                .singleElement()
                .asString()
                .contains("Archive prod/own cannot be used");
    }

    @Test
    void aPluginThatIsNotTheWalArchiverMayLoseWal() {
        assertThat(warnings(ARCHIVES.replace("true", "false"), RUNNING, archive("own")))
                .singleElement()
                .asString()
                .contains("lacks isWALArchiver");
    }

    @Test
    void twoNamesForTheStanzaConflict() {
        Archive archive = archive("own", "stanza: theirs, repositories: [" + REPOSITORY + "]", "");

        assertThat(warnings(ARCHIVES, RUNNING, archive)).isEmpty();
        assertThat(warnings(ARCHIVES.replace(": own", ": own, stanza: mine"), RUNNING, archive))
                .singleElement()
                .asString()
                .contains("names stanza mine and Archive own names theirs");
    }

    @Test
    void aRecoveryFromSnapshotsIsWarnedAboutOnlyWhileItRuns() {
        String spec = recovers("volumeSnapshots: {storage: {name: s}}");

        assertThat(warnings(spec, "", archive("source")))
                .singleElement()
                .asString()
                .contains("skips the restore hook");
        assertThat(warnings(spec, RUNNING, archive("source"))).isEmpty();
    }

    @Test
    void aReplicaClusterNeedsAnArchiveToReplayFrom() {
        assertThat(warnings(RECOVERS + ", replica: {enabled: true, source: other}", "", archive("source")))
                .singleElement()
                .asString()
                .contains("spec.replica.source");
    }
}
