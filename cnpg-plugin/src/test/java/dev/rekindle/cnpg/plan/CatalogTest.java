package dev.rekindle.cnpg.plan;

import static dev.rekindle.cnpg.Samples.segment;
import static dev.rekindle.cnpg.Samples.tree;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import org.junit.jupiter.api.Test;

class CatalogTest {
    private static Catalog catalog(String yaml) {
        return new Catalog(tree(yaml));
    }

    @Test
    void aCatalogLosesItsReferencesAndKnowsWhatFollowsASegment() {
        String json =
                "[{\"archive\": [{\"id\": \"18-1\", \"max\": \"000000020000000000000009\"}], \"backup\": [{\"reference\": [\"x\"], \"label\": \"\u000f\"}]}]";
        String slim = Catalog.slim(new ByteArrayInputStream(json.getBytes(UTF_8)));
        Catalog catalog = Catalog.parse(slim);

        assertThat(slim).doesNotContain("reference").contains("label");
        assertThat(catalog.laterThan("000000010000000000000004", "")).isPresent();
        assertThat(catalog.laterThan("000000010000000000000004", "1")).isEmpty();
        assertThat(catalog.laterThan("00000001000000000000000A", "")).isEmpty();
    }

    @Test
    void theLastArchivedSegmentHasNothingAfterIt() {
        Catalog catalog = catalog("archive: [{id: 18-1, min: '%s', max: '%s'}]".formatted(segment(1), segment(9)));

        assertThat(catalog.laterThan(segment(8), "1")).contains(segment(9));
        assertThat(catalog.laterThan(segment(9), "")).isEmpty();
    }

    @Test
    void segmentsOfTwoDatabasesAreNotCompared() {
        Catalog upgraded = catalog(
                "{db: [{id: 1, system-id: 100}, {id: 2, system-id: 200}], archive: [{id: 17-1, database: {id: 1}, max: '%s'}, {id: 18-2, database: {id: 2}, max: '%s'}]}"
                        .formatted(segment(9), segment(2)));

        assertThat(upgraded.laterThan(segment(3), "")).isEmpty();
    }

    @Test
    void aRepositoryThatDidNotAnswerIsAnOutageAndNotAMissingStanza() {
        Catalog down = catalog("repo: [{key: 1, status: {code: 0}}, {key: 2, status: {code: 99, message: refused}}]");
        Catalog absent = catalog("repo: [{key: 1, status: {code: 1}}]");

        assertThat(down.outages()).containsExactly("repository 2: refused");
        assertThat(down.incomplete()).isFalse();
        assertThat(absent.outages()).isEmpty();
        assertThat(absent.incomplete()).isTrue();
    }

    @Test
    void finishedBackupsComeOldestFirstWithTheVersionOfTheirOwnRepository() {
        Catalog catalog = catalog("""
                db: [{id: 1, repo-key: 1, version: '17'}, {id: 1, repo-key: 2, version: '18'}]
                backup:
                - {label: newer, database: {id: 1, repo-key: 2}, timestamp: {start: 1, stop: 9}}
                - {label: unfinished, database: {id: 1, repo-key: 1}, timestamp: {start: 2}}
                - {label: older, database: {id: 1, repo-key: 1}, timestamp: {start: 3, stop: 4}}
                """);

        assertThat(catalog.backups())
                .map(backup -> backup.label() + " " + backup.archiveId())
                .containsExactly("older 17-1", "newer 18-1");
    }
}
