package dev.rekindle.kube.connection.internal;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * The part of a client's identity that can change while the client runs.
 *
 * @param token the bearer token, which is empty if there is none
 * @param certificate a certificate that an exec plugin issued
 * @param renewAt from when the credential must be renewed before it is used
 */
public record Credential(String token, Optional<ClientCertificate> certificate, Instant renewAt) {
    /** How often client-go reads a token file. */
    private static final Duration REREAD_AFTER = Duration.ofMinutes(1);

    /** A token from a file, which another program may replace at any time. */
    public static Credential fromFile(String token) {
        return new Credential(token, Optional.empty(), Instant.now().plus(REREAD_AFTER));
    }

    /** Whether the API server would see no difference between the two credentials. */
    public boolean sameAs(Credential other) {
        return token.equals(other.token) && certificate.equals(other.certificate);
    }

    @Override
    public String toString() {
        return "a credential to renew at " + renewAt;
    }
}
