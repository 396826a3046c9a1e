package dev.rekindle.cnpg.sidecar;

import dev.rekindle.cnpg.rpc.Certificates;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.stream.Stream;

/**
 * The certificates that CloudNativePG gives every instance of a Cluster, by which the Cluster's sidecars know each
 * other. An authority's signature is not enough: the same authority signs the certificates of applications, and may
 * serve other Clusters. So each side requires the very certificate of which it has a copy itself.
 */
record InstanceCertificates(Path folder) {
    static final InstanceCertificates IN_POD = new InstanceCertificates(Layout.SCRATCH.resolve("certificates"));

    private static final String SERVER = "server.crt";
    private static final String REPLICA = "streaming_replica.crt";

    /** Whether the files exist yet. The instance manager writes them, and it starts after the sidecar. */
    boolean arePresent() {
        return Stream.of(SERVER, "server.key", "client-ca.crt", REPLICA)
                .map(folder::resolve)
                .allMatch(Files::exists);
    }

    Certificates forServing() {
        return new Certificates(folder.resolve(SERVER), folder.resolve("server.key"), folder.resolve("client-ca.crt"));
    }

    /** Whether a caller's certificate is the one with which this Cluster's standbys stream from the primary. */
    boolean isOfAStandby(Certificate caller) throws IOException {
        return caller.equals(firstIn(REPLICA));
    }

    PemKeyCertOptions forCalling() throws IOException {
        return new PemKeyCertOptions().setCertValue(read(REPLICA)).setKeyValue(read("streaming_replica.key"));
    }

    /** Trusts the Cluster's server certificate alone, without the authorities that may follow it in its file. */
    PemTrustOptions trustingThePrimary() throws IOException {
        String chain = read(SERVER).toString();
        return new PemTrustOptions().addCertValue(Buffer.buffer(chain.split("(?<=-----END CERTIFICATE-----)", 2)[0]));
    }

    private Buffer read(String name) throws IOException {
        return Buffer.buffer(Files.readAllBytes(folder.resolve(name)));
    }

    private Certificate firstIn(String name) throws IOException {
        try (InputStream pem = Files.newInputStream(folder.resolve(name))) {
            return CertificateFactory.getInstance("X.509").generateCertificate(pem);
        } catch (CertificateException e) {
            throw new IOException(name + " holds no certificate.", e);
        }
    }
}
