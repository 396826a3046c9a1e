package dev.rekindle.cnpg.plan;

import static dev.rekindle.cnpg.Samples.REPOSITORY;
import static dev.rekindle.cnpg.Samples.archive;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.cnpg.Archive;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArchiveCheckTest {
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
        assertThat(ArchiveCheck.objection(archive("a", configuration.formatted(REPOSITORY), ""))
                        .orElseThrow())
                .contains(words);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {keyType: auto}                           | has no s3Credentials.region
            {region: r}                               | keyType shared without both
            {region: r, keyType: magic}               | a keyType other than
            {region: r, keyType: auto, uriStyle: dns} | a uriStyle other than
            """)
    void incompleteCredentialsAreRefused(String credentials, String words) {
        String configuration = "repositories: [{bucket: b, destinationPath: /, endpointURL: s3, s3Credentials: %s}]"
                .formatted(credentials);

        assertThat(ArchiveCheck.objection(archive("a", configuration, "")).orElseThrow())
                .contains(words);
    }

    @Test
    void aQueueLimitInTheSidecarsEnvironmentIsRefusedSinceItDropsWal() {
        Archive archive = archive(
                "a",
                "repositories: [" + REPOSITORY + "]",
                "env: [{name: PGBACKREST_ARCHIVE_PUSH_QUEUE_MAX, value: 1GB}]");

        assertThat(ArchiveCheck.objection(archive).orElseThrow())
                .contains("PGBACKREST_ARCHIVE_PUSH_QUEUE_MAX is refused");
    }

    @Test
    void aCompleteArchiveIsAccepted() {
        assertThat(ArchiveCheck.objection(archive("a"))).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            [{bucket: b, destinationPath: /, endpointURL: s3, s3Credentials: {region: r, keyType: pod-id}}]     | NONE
            [{bucket: b, destinationPath: /, endpointURL: s3, s3Credentials: {region: r, keyType: process}}]    | NONE
            []                                                                                                  | TYPE
            [{bucket: b, destinationPath: /}]                                                                   | S3_ENDPOINT S3_REGION S3_KEY S3_KEY_SECRET
            [{bucket: b, destinationPath: /, endpointURL: s3}]                                                  | S3_REGION S3_KEY_TYPE
            """)
    void whatPgBackRestTakesFromTheSpecOrFromVariablesIsAccepted(String repositories, String variables) {
        List<String> env = Stream.of(variables.split(" "))
                .map("{name: PGBACKREST_REPO1_%s}"::formatted)
                .toList();
        assertThat(ArchiveCheck.objection(archive("a", "repositories: " + repositories, "env: " + env)))
                .isEmpty();
    }

    @Test
    void anArchiveThatNeedsVariablesIsNotReadBesideOneWithOtherVariables() {
        Function<String, Archive> at = path ->
                archive("a", "repositories: []", "env: [{name: PGBACKREST_REPO1_PATH, value: %s}]".formatted(path));
        Archive tuned = archive(
                "b",
                "repositories: [" + REPOSITORY + "]",
                "env: [{name: PGBACKREST_REPO1_STORAGE_PORT, value: '9000'}]");
        assertThat(ArchiveCheck.objectionToReadingBeside(at.apply("/prod"), at.apply("/staging"))
                        .orElseThrow())
                .contains("one set of variables");
        assertThat(ArchiveCheck.objectionToReadingBeside(archive("b"), at.apply("/staging")))
                .isPresent();
        assertThat(ArchiveCheck.objectionToReadingBeside(at.apply("/prod"), at.apply("/prod")))
                .isEmpty();
        assertThat(ArchiveCheck.objectionToReadingBeside(archive("a"), tuned)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            azureCredentials: {account: a}                                   | repository 1 has no azureCredentials.key.
            gcsCredentials: {}                                               | repository 1 has no gcsCredentials.key.
            gcsCredentials: {keyType: auto}, s3Credentials: {keyType: auto}  | more than one of s3Credentials
            retention: {full: 1}                                             | the Go plugin's CRD drops azureCredentials
            """)
    void faultyCredentialsForAzureOrGcsAreRefused(String fields, String words) {
        assertThat(ArchiveCheck.objection(withRepository(fields)).orElseThrow()).contains(words);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"azureCredentials: {account: a, keyType: auto}", "gcsCredentials: {key: {name: s, key: k}}"})
    void azureAndGcsNeedNoEndpointOrRegion(String fields) {
        assertThat(ArchiveCheck.objection(withRepository(fields))).isEmpty();
    }

    private static Archive withRepository(String fields) {
        return archive("a", "repositories: [{bucket: b, destinationPath: /, %s}]".formatted(fields), "");
    }
}
