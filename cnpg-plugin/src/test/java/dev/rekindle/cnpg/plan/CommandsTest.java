package dev.rekindle.cnpg.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.Archive;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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

    private static Commands commands(String configuration) {
        return new Commands(archive(configuration).configuration(), "shop", "/data", "/controller");
    }

    @Test
    void aBackupCannotSetAnOptionThatRedirectsTheCredentials() {
        assertThatThrownBy(() -> commands("repositories: [" + REPOSITORY + "]")
                        .backup("n", Map.of("repo1-s3-endpoint", "elsewhere")))
                .hasMessageContaining("not allowed: repo1-s3-endpoint");
    }

    @Test
    void retentionRunsAfterTheBackupAndOnlyIfNobodyTurnedItOff() {
        Commands commands = commands("repositories: [{bucket: b, destinationPath: /, retention: {full: 2}}]");
        Commands turnedOff = commands("repositories: [], data: {additionalCommandArgs: [--no-expire-auto]}");
        Catalog.Entry backup =
                new Catalog.Entry("F", "", 1, "18", "18-1", Instant.EPOCH, Instant.EPOCH, "", "", "", "", List.of());

        assertThat(commands.backup("n", Map.of("expire-auto", "y"))).contains("--expire-auto=n");
        assertThat(commands.expire(backup, Map.of()).orElseThrow())
                .contains("--repo1-retention-full=2")
                .endsWith("expire");
        assertThat(commands.expire(backup, Map.of("expire-auto", "n"))).isEmpty();
        assertThat(turnedOff.expire(backup, Map.of())).isEmpty();
        assertThat(turnedOff.expire(backup, Map.of("expire-auto", "y"))).isPresent();
    }

    @Test
    void credentialsGoIntoTheEnvironmentAndNotOntoTheCommandLine() {
        Commands commands = commands("""
                repositories: [{bucket: b, destinationPath: /, encryption: aes-256-cbc, encryptionKey: {name: s, key: pass},
                  s3Credentials: {region: r, accessKeyId: {name: s, key: id}, secretAccessKey: {name: s, key: secret}}}]""");

        assertThat(commands.environment(entry -> "value of " + entry.key(), entry -> "a file"))
                .containsEntry("PGBACKREST_REPO1_S3_KEY", "value of id")
                .containsEntry("PGBACKREST_REPO1_S3_KEY_SECRET", "value of secret")
                .containsEntry("PGBACKREST_REPO1_CIPHER_PASS", "value of pass");
        assertThat(commands.push("/wal")).noneMatch(argument -> argument.matches(".*(s3-key|cipher).*"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--repo1-retention-full=2",
                "--repo1-retention-full, '2'",
                "--repo-retention-full=2",
                "--retention-full, '2'"
            })
    void retentionInExtraArgumentsReachesTheExpiry(String arguments) {
        Catalog.Entry backup =
                new Catalog.Entry("F", "", 1, "18", "18-1", Instant.EPOCH, Instant.EPOCH, "", "", "", "", List.of());
        Commands commands = commands(
                "repositories: [], data: {additionalCommandArgs: [--exclude, a, %s, --delta]}".formatted(arguments));
        assertThat(String.join(" ", commands.expire(backup, Map.of()).orElseThrow()))
                .containsPattern("retention-full[= ]2 expire$")
                .doesNotContain("exclude");
    }

    @Test
    void aSettingThatTheArchiveLeavesOutIsLeftToTheSidecarsVariables() {
        assertThat(commands("repositories: [{bucket: b, destinationPath: /}]").environment(entry -> "", entry -> ""))
                .containsOnlyKeys("PGBACKREST_SPOOL_PATH");
    }

    @Test
    void azureAndGcsGetTheirOwnSettingsAndNoneOfS3() {
        Commands commands = commands("""
                repositories: [{bucket: c, destinationPath: /, azureCredentials: {account: a, keyType: sas, key: {name: s, key: sas}}},
                  {bucket: b, destinationPath: /, gcsCredentials: {key: {name: s, key: json}}}]""");

        assertThat(commands.info())
                .contains("--repo1-type=azure", "--repo1-azure-container=c", "--repo1-azure-key-type=sas")
                .contains("--repo2-type=gcs", "--repo2-gcs-bucket=b", "--repo2-gcs-key-type=service")
                .noneMatch(argument -> argument.contains("s3"));
        assertThat(commands.environment(
                        entry -> entry.key().equals("json") ? "{}" : "signature\n", entry -> "file of " + entry.key()))
                .containsEntry("PGBACKREST_REPO1_AZURE_ACCOUNT", "a")
                .containsEntry("PGBACKREST_REPO1_AZURE_KEY", "signature")
                .containsEntry("PGBACKREST_REPO2_GCS_KEY", "file of json")
                .hasSize(4);
    }

    @Test
    void containersOfOneNameInTwoAzureAccountsAreTwoPlaces() {
        String repository = "repositories: [{bucket: c, destinationPath: /, azureCredentials: {account: %s}}]";

        assertThat(commands(repository.formatted("one")).identity())
                .isNotEqualTo(commands(repository.formatted("two")).identity());
    }

    @Test
    void aGcsKeyThatIsNotJsonIsRefusedWithoutQuotingIt() {
        Commands commands = commands(
                "repositories: [{bucket: b, destinationPath: /, gcsCredentials: {key: {name: s, key: json}}}]");

        assertThatThrownBy(() -> commands.environment(entry -> "ZW5jb2RlZCB0d2ljZQ", entry -> "a file"))
                .hasMessageContaining("Secret s has no JSON object")
                .hasMessageNotContaining("ZW5j")
                .hasNoCause();
    }
}
