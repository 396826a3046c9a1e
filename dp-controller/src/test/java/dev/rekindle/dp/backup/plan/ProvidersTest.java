package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Verdict;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProvidersTest {
    private static final String KEYS = "accessKeyId: id, secretAccessKey: hunter2";

    private static Verdict<String> configuration(String spec) {
        return Providers.configuration(
                Json.readYaml("{" + spec.replace("KEYS", KEYS) + "}", BackupRepo.Spec.class), Optional.empty());
    }

    @Test
    void withoutKeysAmazonIsReachedByTheJobsIdentity() {
        assertThat(configuration("storageProviderRef: s3, accessMethod: Tool, config: {bucket: b, region: r}"))
                .isEqualTo(
                        go(
                                "[storage]\ntype = s3\nprovider = AWS\nenv_auth = true\nchunk_size = 50Mi\nregion = r\nroot = b\n"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            storageProviderRef: azureblob                                                                | The provider azureblob needs KubeBlocks
            storageProviderRef: minio, config: {bucket: b, endpoint: e, KEYS}                            | Set accessMethod: Tool
            storageProviderRef: minio, accessMethod: Tool, config: {bucket: b, KEYS}                     | needs endpoint
            storageProviderRef: s3-compatible, accessMethod: Tool, config: {bucket: "b\\nx = y", endpoint: e, KEYS} | bucket must be one line
            storageProviderRef: s3, accessMethod: Tool, config: {bucket: b, region: r, insecure: 'yes'}  | insecure must be
            storageProviderRef: s3, accessMethod: Tool, config: {bucket: b, region: r, mountOptions: x}  | has the key mountOptions
            storageProviderRef: s3, accessMethod: Tool, credential: {name: absent}                       | does not exist
            storageProviderRef: pvc                                                                      | volumeCapacity is missing
            """)
    void whatCannotWorkIsNamedWithoutItsValues(String spec, String words) {
        assertThat(configuration(spec).obstacle().orElseThrow().message())
                .contains(words)
                .doesNotContain("hunter2");
    }
}
