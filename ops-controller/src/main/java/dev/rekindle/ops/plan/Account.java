package dev.rekindle.ops.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ops.OpsRequest;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;

/**
 * One account Secret of the new Cluster.
 *
 * @param provisioned whether the restored volumes hold the account already
 */
public record Account(
        String secretName, String user, String ciphertext, Map<String, String> labels, boolean provisioned) {
    private static final String PROVISIONED = "apps.kubeblocks.io/system-account-provisioned";

    static String secretName(String cluster, String component, String user) {
        return "%s-%s-account-%s".formatted(cluster, component, user.replace('_', '-'));
    }

    /** Without an owner, since it must outlive the request. Empty if the key is not the one that encrypted it. */
    public Optional<Secret> secret(OpsRequest request, byte[] key) {
        Base64.Encoder base64 = Base64.getEncoder();
        return AccountCipher.decrypt(key, ciphertext)
                .map(password -> new SecretBuilder()
                        .withNewMetadata()
                        .withName(secretName)
                        .withNamespace(request.getMetadata().getNamespace())
                        .addToLabels(labels)
                        .addToLabels(Labels.OPS_UID, request.uid())
                        .withAnnotations(provisioned ? Map.of(PROVISIONED, "true") : Map.<String, String>of())
                        .endMetadata()
                        .withData(Map.of(
                                "username",
                                base64.encodeToString(user.getBytes(UTF_8)),
                                "password",
                                base64.encodeToString(password)))
                        .build());
    }

    @Override
    public String toString() {
        return secretName;
    }
}
