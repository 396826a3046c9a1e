package dev.rekindle.ops.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.Optional;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** The form of a Backup's passwords: base64 of a nonce and AES-256-GCM, under a key that is also the associated data. */
final class AccountCipher {
    private static final int NONCE = 12;
    private static final int TAG = 16;

    private AccountCipher() {}

    static Optional<byte[]> decrypt(byte[] secret, String ciphertext) {
        try {
            byte[] sealed = Base64.getDecoder().decode(ciphertext);
            if (sealed.length < NONCE + TAG) {
                return Optional.empty();
            }
            // HKDF-SHA256 for one block, without info. Java 17 has none of its own.
            byte[] key = hmac(hmac("encryption".getBytes(UTF_8), secret), new byte[] {1});
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            cipher.init(
                    Cipher.DECRYPT_MODE,
                    new SecretKeySpec(key, "AES"),
                    new GCMParameterSpec(TAG * 8, sealed, 0, NONCE));
            cipher.updateAAD(key);
            return Optional.of(cipher.doFinal(sealed, NONCE, sealed.length - NONCE));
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
