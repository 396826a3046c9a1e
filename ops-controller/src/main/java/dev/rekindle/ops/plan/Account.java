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
 * One database account of the new Cluster, and the Secret that will hold its password.
 *
 * @param provisioned whether the account already exists in the data on the restored volumes
 */
public record Account(
        String secretName, String user, String ciphertext, Map<String, String> labels, boolean provisioned) {
    private static final String PROVISIONED = "apps.kubeblocks.io/system-account-provisioned";

    /**
     * Builds the account's Secret, or returns empty if the key does not decrypt the password. The Secret has no owner,
     * because it must outlive the OpsRequest.
     */
    public Optional<Secret> secret(OpsRequest request, byte[] key) {
        return AccountCipher.decrypt(key, ciphertext).map(password -> secretWith(password, request));
    }

    private Secret secretWith(byte[] password, OpsRequest request) {
        Base64.Encoder base64 = Base64.getEncoder();
        return new SecretBuilder()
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
                .build();
    }

    @Override
    public String toString() {
        return secretName;
    }
}
