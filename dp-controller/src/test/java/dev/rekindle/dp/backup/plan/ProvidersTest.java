package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.dp.backup.plan.PlannerInputs.repoWith;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import java.util.Base64;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProvidersTest {
    private static final String KEYS = "accessKeyId: id, secretAccessKey: hunter2";
    private static final String COMPATIBLE =
            "storageProviderRef: s3-compatible, accessMethod: Tool, config: {bucket: b, endpoint: e, KEYS}";

    private static Verdict<String> configuration(String spec) {
        return Providers.configuration(
                Json.readYaml("{" + spec.replace("KEYS", KEYS) + "}", BackupRepo.Spec.class), Optional.empty());
    }

    /** Each character of the value is one byte of the Secret. */
    private static Verdict<String> withSecret(String spec, String key, String value) {
        Secret secret = new SecretBuilder()
                .addToData(key, Base64.getEncoder().encodeToString(value.getBytes(ISO_8859_1)))
                .build();
        return Providers.configuration(
                Json.readYaml("{credential: {name: keys}, " + spec.replace("KEYS", KEYS) + "}", BackupRepo.Spec.class),
                Optional.of(secret));
    }

    /** The file that a Job would mount, with one character for each byte. */
    private static String mountedFile(Verdict<String> configuration) {
        assertThat(configuration.obstacle()).isEmpty();
        Secret copy = Repositories.toolConfig(
                repoWith("name: store, uid: u", "accessMethod: Tool", "toolConfigSecretName: config"),
                "prod",
                ((Verdict.Go<String>) configuration).value());
        return new String(Base64.getDecoder().decode(copy.getData().get("datasafed.conf")), ISO_8859_1);
    }

    /** The settings that a refusal suggests, without the outer braces. */
    private static String remedyFor(String provider) {
        Problem refusal = configuration("storageProviderRef: %s, credential: {name: absent}".formatted(provider))
                .obstacle()
                .orElseThrow();
        assertThat(refusal.reason()).isEqualTo(Reason.UnsupportedField);
        return refusal.message()
                .substring(refusal.message().indexOf('{') + 1, refusal.message().lastIndexOf('}'));
    }

    @ParameterizedTest
    @CsvSource({"s3", "minio", "s3-compatible"})
    void settingsForMountingABucketChangeNothing(String provider) {
        String spec =
                "storageProviderRef: %s, accessMethod: Tool, volumeCapacity: 1Gi, config: {bucket: b, region: r, endpoint: e, KEYS, %s}";
        String mounting = "mountOptions: --uid 7, geesefsMemoryLimit: '64', geesefsReadAheadLarge: '128'";

        assertThat(mountedFile(configuration(spec.formatted(provider, mounting))))
                .isEqualTo(mountedFile(configuration(spec.formatted(provider, ""))));
    }

    @ParameterizedTest
    @CsvSource({"Filesystem", "''"})
    void aClaimMaySpellOutItsDefaultVolumeMode(String mode) {
        assertThat(configuration(
                        "storageProviderRef: pvc, volumeCapacity: 1Gi, config: {volumeMode: '%s'}".formatted(mode)))
                .isEqualTo(go(""));
    }

    @Test
    void aClaimMayNameACredentialUnlessThatWouldChangeTheClaim() {
        String spec = "storageProviderRef: pvc, volumeCapacity: 1Gi";

        assertThat(withSecret(spec, "accessKeyId", "id")).isEqualTo(go(""));
        assertThat(withSecret(spec, "storageClassName", "hunter2")
                        .obstacle()
                        .orElseThrow()
                        .message())
                .contains("has the key storageClassName", "Move it there")
                .doesNotContain("hunter2");
    }

    @ParameterizedTest
    @CsvSource({
        "oss, Alibaba, oss-north.aliyuncs.com",
        "cos, TencentCOS, cos.north.myqcloud.com",
        "obs, HuaweiOBS, obs.north.myhuaweicloud.com",
        "gcs-s3comp, GCS, storage.googleapis.com"
    })
    void anotherVendorsBucketIsRefusedWithSettingsThatAreAccepted(String provider, String vendor, String host) {
        String spec = remedyFor(provider)
                .replace("<region>", "north")
                .replace("config: {", "config: {bucket: b, region: north, KEYS, ");

        assertThat(mountedFile(configuration(spec)).lines())
                .contains("provider = " + vendor, "endpoint = https://" + host, "root = b");
    }

    @Test
    void nfsIsRefusedWithSettingsThatAreAccepted() {
        assertThat(remedyFor("nfs")).contains("storageProviderRef: pvc", "ReadWriteMany");
        assertThat(configuration(remedyFor("nfs"))).isEqualTo(go(""));
    }

    @ParameterizedTest
    @CsvSource({
        "secretAccessKey, secret_access_key",
        "accessKeyId, access_key_id",
        "bucket, root",
        "region, region",
        "endpoint, endpoint",
        "serviceProvider, provider"
    })
    void noValueIsCutShortAtACommentCharacter(String key, String option) {
        assertThat(mountedFile(withSecret(COMPATIBLE, key, "a#b;c\n")).lines())
                .contains(option + " = \"\"\"a#b;c\"\"\"");
    }

    @Test
    void aSecretKeyMayHoldEveryByte() {
        String everyByte = IntStream.range(0, 256).mapToObj(Character::toString).collect(joining());

        assertThat(mountedFile(withSecret(COMPATIBLE, "secretAccessKey", everyByte)))
                .endsWith("\nsecret_access_key = \"\"\"" + everyByte + "\"\"\"\n");
    }

    @Test
    void aValueThatCannotBeWrittenOrSentIsRefusedByName() {
        assertThat(withSecret(COMPATIBLE, "secretAccessKey", "hunter2`\"\"\"\nmore")
                        .obstacle()
                        .orElseThrow()
                        .message())
                .contains("secretAccessKey", "cannot hold", "Use another key")
                .doesNotContain("hunter2");
        assertThat(withSecret(COMPATIBLE, "accessKeyId", "hunter2\377")
                        .obstacle()
                        .orElseThrow()
                        .message())
                .contains("accessKeyId must be one line of UTF-8")
                .doesNotContain("hunter2");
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
            storageProviderRef: s3, accessMethod: Tool, config: {bucket: b, region: r, buckets: x}       | has the key buckets
            storageProviderRef: s3, accessMethod: Tool, credential: {name: absent}                       | does not exist
            storageProviderRef: minio, config: {bucket: b, endpoint: e, mountOptions: x, KEYS}           | Set accessMethod: Tool
            storageProviderRef: pvc, accessMethod: Tool, volumeCapacity: 1Gi                             | Set accessMethod: Mount
            storageProviderRef: pvc, volumeCapacity: 1Gi, config: {volumeMode: Block}                    | Set it to Filesystem
            storageProviderRef: pvc, volumeCapacity: 1Gi, config: {mountOptions: x}                      | has the key mountOptions
            storageProviderRef: ftp, credential: {name: absent}                                          | with pvc and that storageClassName
            storageProviderRef: pvc                                                                      | volumeCapacity is missing
            """)
    void whatCannotWorkIsNamedWithoutItsValues(String spec, String words) {
        assertThat(configuration(spec).obstacle().orElseThrow().message())
                .contains(words)
                .doesNotContain("hunter2");
    }
}
