package dev.rekindle.cnpg.sidecar;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * A database as pgBackRest tells one from another. A major upgrade changes both parts, and a recovery changes neither.
 *
 * @param version PostgreSQL's major version
 */
record Database(String systemId, int version) {
    /** Reads which database a data directory holds. The result is empty if it holds none yet. */
    static Optional<Database> in(Path dataDirectory) throws IOException {
        Path control = dataDirectory.resolve("global/pg_control");
        if (!Files.exists(control)) {
            return Optional.empty();
        }
        // In every version, the control file begins with the system identifier.
        long systemId = ByteBuffer.wrap(Files.readAllBytes(control))
                .order(ByteOrder.nativeOrder())
                .getLong();
        int version = Integer.parseInt(
                Files.readString(dataDirectory.resolve("PG_VERSION")).strip());
        return Optional.of(new Database(Long.toUnsignedString(systemId), version));
    }
}
