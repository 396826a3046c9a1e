package dev.rekindle.cnpg.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.PostgresCluster;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class BackupChoiceTest {
    private static final List<Catalog.Entry> BACKUPS = List.of(
            backup("first", "10:00:00", "0/FF000000", 1),
            backup("second", "11:00:00", "A/10", 1),
            backup("third", "12:00:00", "FFFFFFF0/0", 10));

    private static Catalog.Entry backup(String label, String stop, String lsn, int timeline) {
        Instant stopped = Instant.parse("2026-03-05T" + stop + "Z");
        return new Catalog.Entry(
                label,
                "",
                1,
                "18",
                "18-1",
                stopped,
                stopped,
                "%08X%016X".formatted(timeline, 1),
                "",
                lsn,
                lsn,
                List.of());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {}                                                   | third
            {targetName: point}                                  | third
            {backupID: first, targetTime: '2026-03-05 13:00:00'} | first
            {backupID: firs}                                     | No backup can reach
            {targetTime: '2026-03-05T11:00:00Z'}                 | first
            {targetTime: '2026-03-05 11:00:00.9'}                | first
            {targetTime: '2026-03-05 11:00:01'}                  | second
            {targetTime: '2026-03-05 13:30:00.123456+02'}        | second
            {targetTime: '2026-03-05T05:00:00-05:30'}            | first
            {targetTime: '2026-03-05T10:00:00Z'}                 | first (ended 2026-03-05T10:00:00Z
            {targetTime: '2026-02-30T10:00:00Z'}                 | cannot be read
            {targetTime: yesterday}                              | cannot be read
            {targetLSN: A/10}                                    | first
            {targetLSN: a/11}                                    | second
            {targetLSN: FFFFFFFF/0}                              | third
            {targetLSN: '12'}                                    | cannot be read
            {targetTLI: '9'}                                     | second
            {targetTLI: '10'}                                    | third
            {targetTLI: latest}                                  | third
            """)
    void choosesTheNewestThatEndsBeforeTheTarget(String target, String expected) {
        PostgresCluster cluster = new PostgresCluster(
                Json.readYaml("spec: {bootstrap: {recovery: {recoveryTarget: %s}}}".formatted(target), JsonNode.class));
        if (expected.contains(" ")) {
            assertThatThrownBy(() -> BackupChoice.of(BACKUPS, cluster.target())).hasMessageContaining(expected);
        } else {
            assertThat(BackupChoice.of(BACKUPS, cluster.target()).label()).isEqualTo(expected);
        }
    }
}
