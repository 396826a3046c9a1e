package dev.rekindle.system.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.kube.Kind;
import dev.rekindle.ops.AccountKey;
import dev.rekindle.testbed.Space;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** What KubeBlocks leaves in a Backup of Cluster old. The ciphertexts were made by KubeBlocks 1.0.2 itself. */
public final class LostCluster {
    public static final String KEY = "the-key";
    public static final String PASSWORD = "s3cret-of-old";
    public static final String ENCRYPTED = "Kd7ccFVCp7aqnH7an877aN+zMU3xPGV4w2wC3v8QIE9AWFZbekNovlo=";
    public static final String OTHER_PASSWORD = "päss:2";
    public static final String OTHER_ENCRYPTED = "LzY2eHUtuRq4FQ0XcDjpuYzG5l8Zfj5uU04BLd92bKPEYa4=";

    private LostCluster() {}

    /** The spec and the accounts are YAML. */
    public static void describe(Space in, String backup, String labels, String spec, String accounts) {
        String snapshot =
                "{apiVersion: apps.kubeblocks.io/v1, kind: Cluster, metadata: {name: old, namespace: %s}, spec: {%s}}"
                        .formatted(in.name(), spec);
        in.patch(
                Kind.BACKUP,
                backup,
                "metadata: {labels: {%s}, annotations: %s}"
                        .formatted(
                                labels,
                                Json.write(Map.of(
                                        Labels.CLUSTER_SNAPSHOT,
                                                Json.readYaml(snapshot, JsonNode.class)
                                                        .toString(),
                                        Labels.ENCRYPTED_ACCOUNTS,
                                                Json.readYaml("{" + accounts + "}", JsonNode.class)
                                                        .toString()))));
    }

    /** Starts the rig's operator with this key. */
    public static void giveKey(Rig rig, String key) {
        rig.other.apply(
                "{apiVersion: v1, kind: Secret, metadata: {name: kubeblocks}, stringData: {dataProtectionEncryptionKey: %s}}"
                        .formatted(key));
        rig.accountKey = Optional.of(AccountKey.parse(rig.other.name() + "/kubeblocks"));
        rig.start();
    }

    public static void request(Space in, String name, String cluster, String restore) {
        in.apply(
                "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: %s}, spec: {type: Restore, clusterName: %s, restore: {%s}}}"
                        .formatted(name, cluster, restore));
    }

    public static String password(Space in, String secret) {
        return new String(
                Base64.getDecoder().decode(in.get(Kind.SECRET, secret).getData().get("password")), UTF_8);
    }
}
