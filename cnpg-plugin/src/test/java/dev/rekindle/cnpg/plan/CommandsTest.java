package dev.rekindle.cnpg.plan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.Archive;
import java.io.ByteArrayInputStream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandsTest {
    private static final String REPOSITORY =
            "{bucket: b, destinationPath: /p, endpointURL: s3, s3Credentials: {keyType: auto, region: r}}";

    private static Archive archive(String configuration) {
        return Json.readYaml(
                "{metadata: {name: a}, spec: {configuration: {%s}}}".formatted(configuration), Archive.class);
    }

    @Test
    void anExtraArgumentNeverRepeatsAnOptionAndRetentionZeroIsKept() {
        Commands commands =
                new Commands(archive("""
                repositories: [%s, {bucket: c, destinationPath: /, retention: {full: 2, history: 0}}], log: {levelStderr: 'off'},
                data: {jobs: 2, additionalCommandArgs: [--stanza, other, --archive-check, --no-archive-check, '=x', --type=diff, --exclude=a, --exclude=b]}""".formatted(REPOSITORY)).configuration(), "shop", "/data", "/controller");

        List<String> line = commands.backup("n", Map.of("type", "full", "process-max", "4"));

        assertThat(line)
                .contains(
                        "--stanza=shop",
                        "--type=full",
                        "--process-max=4",
                        "--repo2-retention-history=0",
                        "--log-level-stderr=warn")
                .endsWith("--annotation=cnpg-backup-name=n", "--exclude=a", "--exclude=b", "backup");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            repositories: []                                                                 | has 0 repositories
            repositories: [{bucket: b, destinationPath: p/q}]                                | does not begin with /; repository 1 has no endpointURL
            repositories: [%s, {bucket: b, destinationPath: /, encryption: aes-256-cbc}]     | repository 2 has encryption without
            repositories: [%s], wal: {archiveAdditionalCommandArgs: [--archive-push-queue=1]} | after dropping it
            repositories: [%s], restore: {additionalCommandArgs: [--target=x]}               | recoveryTarget sets the target
            repositories: [%s], data: {tags: {cnpg-backup-name: x}}                          | which the plugin sets
            """)
    void aFaultyArchiveIsRefusedByField(String configuration, String words) {
        assertThat(ArchiveCheck.objection(archive(configuration.formatted(REPOSITORY)))
                        .orElseThrow())
                .contains(words);
    }

    @Test
    void onlyServiceLinksAreKeptFromPgBackRest() {
        assertThat(Map.of(
                        "PGBACKREST_PORT",
                        "tcp://10.0.0.1:9090",
                        "PGBACKREST_X_SERVICE_HOST",
                        "h",
                        "PGBACKREST_PORT_9090_TCP_ADDR",
                        "h"))
                .allSatisfy((name, value) ->
                        assertThat(Commands.isServiceLink(name, value)).isTrue());
        assertThat(Commands.isServiceLink("PGBACKREST_REPO1_STORAGE_PORT", "9000"))
                .isFalse();
    }

    @Test
    void onlyAMissThatEveryRepositoryConfirmsIsTheEndOfTheArchive() {
        assertThat(new Exit("archive-get", 1, "", "").definitelyAbsent()).isTrue();
        assertThat(new Exit("archive-get", 1, "", "WARN: repo2: [FileMissingError] unable to load info file")
                        .definitelyAbsent())
                .isTrue();
        assertThat(new Exit("archive-get", 1, "", "WARN: repo2: [HostConnectError] unable to connect")
                        .definitelyAbsent())
                .isFalse();
        assertThat(new Exit("archive-get", 103, "", "").definitelyAbsent()).isFalse();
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
    void segmentNamesCarryByTheirSize() {
        assertThat(Segments.from("0000000200000003000000FF", 16L << 20).limit(2))
                .endsWith("000000020000000400000000");
        assertThat(Segments.from("0000000200000003000000FF", 1L << 20).limit(2)).endsWith("000000020000000300000100");
        assertThat(Segments.isWalFile("../00000002.history")).isFalse();
    }

    @Test
    void onlyTheHostsSettingsLeaveTheAutoConfiguration() {
        assertThat(
                        RecoverySettings.withoutRecovery(
                                "work_mem = '7MB'\n RESTORE_COMMAND='x'\nrecovery_target_time = 'y'\narchive_command = 'z'\narchive_timeout = 5"))
                .isEqualTo("work_mem = '7MB'\narchive_timeout = 5\n");
    }
}
