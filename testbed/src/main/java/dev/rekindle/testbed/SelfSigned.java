package dev.rekindle.testbed;

import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Json;
import dev.rekindle.testbed.cluster.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A certificate that is its own root, with a PKCS#1 key, as cert-manager makes them. */
public record SelfSigned(Path certificate, Path key) {
    /** An RSA key of 2048 bits in PKCS#8 is this many bytes, followed by the same key in PKCS#1. */
    private static final int PKCS8_HEADER_LENGTH = 26;

    public static SelfSigned create(Path folder, String name, String... hosts) {
        SelfSigned made = new SelfSigned(folder.resolve(name + ".crt"), folder.resolve(name + ".key"));
        writeKey(made.key);
        Programs.run(
                Map.of(),
                List.of(
                        "openssl",
                        "req",
                        "-new",
                        "-x509",
                        "-days",
                        "30",
                        "-key",
                        made.key.toString(),
                        "-out",
                        made.certificate.toString(),
                        "-subj",
                        "/CN=" + name,
                        "-addext",
                        "basicConstraints=critical,CA:FALSE",
                        "-addext",
                        Stream.of(hosts).map(host -> "DNS:" + host).collect(joining(",", "subjectAltName=", ""))));
        return made;
    }

    /** OpenSSL 3 writes PKCS#1 only with an option that LibreSSL, the openssl of macOS, does not have. */
    private static void writeKey(Path file) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(2048);
            byte[] pkcs8 = generator.generateKeyPair().getPrivate().getEncoded();
            String pkcs1 = Base64.getMimeEncoder(64, new byte[] {'\n'})
                    .encodeToString(Arrays.copyOfRange(pkcs8, PKCS8_HEADER_LENGTH, pkcs8.length));
            Files.writeString(
                    file, "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n".formatted("RSA PRIVATE KEY", pkcs1));
        } catch (IOException | NoSuchAlgorithmException e) {
            throw new TestbedException("The key %s could not be made: %s".formatted(file, e.getMessage()));
        }
    }

    /** Stores the certificate and its key as a Secret of type kubernetes.io/tls. */
    public void store(Space space, String name) {
        space.apply(
                "{apiVersion: v1, kind: Secret, type: kubernetes.io/tls, metadata: {name: %s}, stringData: {tls.crt: %s, tls.key: %s}}"
                        .formatted(name, Json.write(Scratch.read(certificate)), Json.write(Scratch.read(key))));
    }
}
