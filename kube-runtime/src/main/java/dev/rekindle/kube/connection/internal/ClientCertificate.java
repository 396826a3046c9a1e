package dev.rekindle.kube.connection.internal;

import static io.fabric8.kubernetes.client.utils.Utils.isNullOrEmpty;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.CertUtils;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A client's certificate chain and its private key, both in PEM. */
public record ClientCertificate(String chain, String key) {

    /** Reads and checks the certificate that the configuration names, if it names one. */
    public static Optional<ClientCertificate> of(Config config) {
        if (isNullOrEmpty(config.getClientCertData()) && isNullOrEmpty(config.getClientCertFile())) {
            return Optional.empty();
        }
        return Optional.of(new ClientCertificate(
                        read("client-certificate", config.getClientCertData(), config.getClientCertFile()),
                        read("client-key", config.getClientKeyData(), config.getClientKeyFile()))
                .checked("The kubeconfig's client-certificate and client-key"));
    }

    private static String read(String field, @Nullable String data, @Nullable String file) {
        if (isNullOrEmpty(data) && isNullOrEmpty(file)) {
            throw new KubeconfigException(
                    "The kubeconfig's user has a client certificate, but no %1$s. Add %1$s or %1$s-data."
                            .formatted(field));
        }
        try {
            return new String(
                    CertUtils.getInputStreamFromDataOrFile(isNullOrEmpty(data) ? null : data, file)
                            .readAllBytes(),
                    UTF_8);
        } catch (IOException unreadable) {
            throw new KubeconfigException(
                    "The kubeconfig's %s %s is not a file that can be read. Check the path.".formatted(field, file));
        }
    }

    /** Fails now, and names the origin of the certificate, if a handshake would fail to load the certificate later. */
    public ClientCertificate checked(String origin) {
        try {
            // A Vert.x instance is needed only to read files.
            options().loadKeyStore(null);
            return this;
        } catch (Exception unusable) {
            throw new KubeconfigException(
                    origin + " cannot be loaded. Both must be PEM, and the key must be an unencrypted RSA or EC key.");
        }
    }

    PemKeyCertOptions options() {
        return new PemKeyCertOptions().setCertValue(Buffer.buffer(chain)).setKeyValue(Buffer.buffer(key));
    }

    @Override
    public String toString() {
        return "a client certificate";
    }
}
