package dev.rekindle.cnpg.rpc;

import dev.rekindle.kube.model.Text;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.net.ServerSSLOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/** The PEM files for mutual TLS. The client's certificate file is the only trust root. */
public record Certificates(Path serverCertificate, Path serverKey, Path clientCertificate) {

    Contents read() throws IOException {
        return new Contents(
                Files.readString(serverCertificate), Files.readString(serverKey), Files.readString(clientCertificate));
    }

    record Contents(String serverCertificate, String serverKey, String clientCertificate) {

        /**
         * Builds the TLS options, and fails now if a file is not valid PEM. Vert.x would notice only at a handshake.
         */
        ServerSSLOptions options(Vertx vertx) {
            PemKeyCertOptions own = new PemKeyCertOptions()
                    .setCertValue(Buffer.buffer(serverCertificate))
                    .setKeyValue(Buffer.buffer(serverKey));
            PemTrustOptions trusted = new PemTrustOptions().addCertValue(Buffer.buffer(clientCertificate));
            try {
                own.getKeyManagerFactory(vertx);
                trusted.getTrustManagerFactory(vertx);
            } catch (Exception e) {
                throw new IllegalStateException("a certificate or key is not valid PEM: " + Text.describe(e), e);
            }
            return new ServerSSLOptions()
                    .setKeyCertOptions(own)
                    .setTrustOptions(trusted)
                    .setClientAuth(ClientAuth.REQUIRED)
                    .setUseAlpn(true)
                    .setEnabledSecureTransportProtocols(Set.of("TLSv1.3"));
        }

        @Override
        public String toString() {
            return "certificates";
        }
    }
}
