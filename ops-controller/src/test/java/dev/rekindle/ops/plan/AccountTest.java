package dev.rekindle.ops.plan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.Secret;
import java.util.Base64;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AccountTest {
    private static final byte[] KEY = "the-key".getBytes(UTF_8);
    private static final String CIPHERTEXT = "LzY2eHUtuRq4FQ0XcDjpuYzG5l8Zfj5uU04BLd92bKPEYa4=";
    private static final OpsRequest REQUEST =
            Json.readYaml("metadata: {namespace: prod, uid: request-uid}", OpsRequest.class);

    private static Account account(String ciphertext, boolean provisioned) {
        return new Account("shop-db-account-root", "root", ciphertext, Map.of("app", "db"), provisioned);
    }

    @Test
    void theSecretHoldsTheDecryptedPasswordAndOutlivesTheRequest() {
        Secret secret = account(CIPHERTEXT, false).secret(REQUEST, KEY).orElseThrow();

        assertThat(Base64.getDecoder().decode(secret.getData().get("username")))
                .asString(UTF_8)
                .isEqualTo("root");
        assertThat(Base64.getDecoder().decode(secret.getData().get("password")))
                .asString(UTF_8)
                .isEqualTo("päss:2");
        assertThat(ObjectKey.of(secret)).isEqualTo(new ObjectKey("prod", "shop-db-account-root"));
        assertThat(secret.getMetadata().getLabels()).isEqualTo(Map.of("app", "db", Labels.OPS_UID, "request-uid"));
        assertThat(secret.getMetadata().getOwnerReferences()).isEmpty();
        assertThat(secret.getMetadata().getAnnotations()).isEmpty();
    }

    @Test
    void anAccountThatTheVolumesHoldIsMarkedAsProvisioned() {
        Secret secret = account(CIPHERTEXT, true).secret(REQUEST, KEY).orElseThrow();

        assertThat(Meta.annotation(secret, "apps.kubeblocks.io/system-account-provisioned"))
                .contains("true");
    }

    @ParameterizedTest
    @ValueSource(strings = {"another", "the-key\n", ""})
    void aWrongKeyGivesNoSecret(String key) {
        assertThat(account(CIPHERTEXT, false).secret(REQUEST, key.getBytes(UTF_8)))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "not base64!", "LzY2eHUtuRq4FQ0XcDjp", "LzY2eHUtuRq4FQ0XcDjquYzG5l8Zfj5uU04BLd92bKPEYa4="})
    void aDamagedCiphertextGivesNoSecret(String ciphertext) {
        assertThat(account(ciphertext, false).secret(REQUEST, KEY)).isEmpty();
    }

    @Test
    void anAccountIsLoggedByItsSecretsNameAlone() {
        assertThat(account(CIPHERTEXT, false)).hasToString("shop-db-account-root");
    }
}
