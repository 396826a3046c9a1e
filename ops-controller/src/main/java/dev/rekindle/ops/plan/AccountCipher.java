package dev.rekindle.ops.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.Optional;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Decrypts the passwords that KubeBlocks stores in a Backup. Each is the base64 of a nonce followed by AES-256-GCM
 * ciphertext. The AES key derives from the configured secret, and is also the associated data.
 */
final class AccountCipher {
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BYTES = 16;

    private AccountCipher() {}

    /** Returns the password, or empty if the secret is wrong or the ciphertext is damaged. */
    static Optional<byte[]> decrypt(byte[] secret, String ciphertext) {
        try {
            byte[] sealed = Base64.getDecoder().decode(ciphertext);
            if (sealed.length < NONCE_BYTES + TAG_BYTES) {
                return Optional.empty();
            }
            // This is HKDF-SHA256 for one block and without info. Java 17 has no HKDF of its own.
            byte[] key = hmac(hmac("encryption".getBytes(UTF_8), secret), new byte[] {1});
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            cipher.init(
                    Cipher.DECRYPT_MODE,
                    new SecretKeySpec(key, "AES"),
                    new GCMParameterSpec(TAG_BYTES * 8, sealed, 0, NONCE_BYTES));
            cipher.updateAAD(key);
            return Optional.of(cipher.doFinal(sealed, NONCE_BYTES, sealed.length - NONCE_BYTES));
        } catch (GeneralSecurityException | IllegalArgumentException wrongKeyOrText) {
            return Optional.empty();
        }
    }

    private static byte[] hmac(byte[] key, byte[] data) throws GeneralSecurityException {
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(key, "HmacSHA256"));
        return mac.doFinal(data);
    }
}
