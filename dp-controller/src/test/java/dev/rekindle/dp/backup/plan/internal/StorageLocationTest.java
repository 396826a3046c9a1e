package dev.rekindle.dp.backup.plan.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StorageLocationTest {
    private static final BackupRepo BUCKET =
            Json.readYaml("{metadata: {name: store}, spec: {accessMethod: Tool}}", BackupRepo.class);

    private static Backup storedAt(String location) {
        return Json.readYaml(
                "metadata: {name: nightly, annotations: {rekindle.dev/stored-at: '%s'}}".formatted(location),
                Backup.class);
    }

    @Test
    void aClaimIsTheSameLocationBeforeAndAfterTheRepositoryHasAStatus() {
        String repo = "{metadata: {name: store}, spec: {}, status: {%s}}";

        assertThat(StorageLocation.of(Json.readYaml(repo.formatted(""), BackupRepo.class), ""))
                .isEqualTo("claim pvc-store");
        assertThat(StorageLocation.of(Json.readYaml(repo.formatted("backupPVCName: pvc-store"), BackupRepo.class), ""))
                .isEqualTo("claim pvc-store");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"minio:9000", "http://minio:9000", "https://minio:9000/", "https://user:hunter2@minio:9000"})
    void theLocationHoldsNoSchemeAndNoCredentials(String endpoint) {
        String configuration =
                "[storage]\nendpoint = %s\nroot = first\nsecret_access_key = hunter2\n".formatted(endpoint);

        assertThat(StorageLocation.of(BUCKET, configuration)).isEqualTo("s3://first at minio:9000");
    }

    @Test
    void quotesAreNotPartOfTheLocationAndNeitherIsALineOfTheSecretKey() {
        String configuration = "root = \"\"\"first#1\"\"\"\nsecret_access_key = `a\nendpoint = hunter2\nb`\n";

        assertThat(StorageLocation.of(BUCKET, configuration)).isEqualTo("s3://first#1");
    }

    @Test
    void aRepositoryThatNowPointsElsewhereIsRefusedWithBothLocations() {
        Problem problem = StorageLocation.moved(storedAt("s3://first"), BUCKET, "root = second\n")
                .orElseThrow();

        assertThat(problem.reason()).isEqualTo(Reason.BackupUnusable);
        assertThat(problem.message())
                .contains("was stored in s3://first", "now leads to s3://second", Labels.STORED_AT);
    }

    @Test
    void newKeysAreNotAMoveAndABackupWithNoRecordedLocationIsAccepted() {
        assertThat(StorageLocation.moved(storedAt("s3://first"), BUCKET, "access_key_id = rotated\nroot = first\n"))
                .isEmpty();
        assertThat(StorageLocation.moved(
                        Json.readYaml("metadata: {name: older}", Backup.class), BUCKET, "root = second\n"))
                .isEmpty();
    }
}
