package dev.rekindle.testbed;

import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Json;
import dev.rekindle.testbed.cluster.Programs;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A certificate that is its own root, with a PKCS#1 key, as cert-manager makes them. */
public record SelfSigned(Path certificate, Path key) {

    public static SelfSigned create(Path folder, String name, String... hosts) {
        SelfSigned made = new SelfSigned(folder.resolve(name + ".crt"), folder.resolve(name + ".key"));
        Programs.run(Map.of(), List.of("openssl", "genrsa", "-traditional", "-out", made.key.toString(), "2048"));
        Programs.run(
                Map.of(),
                List.of(
                        "openssl",
                        "req",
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

    /** Stores the certificate and its key as a Secret of type kubernetes.io/tls. */
    public void store(Space space, String name) {
        space.apply(
                "{apiVersion: v1, kind: Secret, type: kubernetes.io/tls, metadata: {name: %s}, stringData: {tls.crt: %s, tls.key: %s}}"
                        .formatted(name, Json.write(Scratch.read(certificate)), Json.write(Scratch.read(key))));
    }
}
