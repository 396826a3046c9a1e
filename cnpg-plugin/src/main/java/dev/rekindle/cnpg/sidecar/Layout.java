package dev.rekindle.cnpg.sidecar;

import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.Segments;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** The sidecar's Pod and directories, from the environment variables that CloudNativePG and the injection set. */
public record Layout(String namespace, String pod, Path dataDirectory, Path spool, Path sockets) {
    /** CloudNativePG's scratch volume. Apart from the data volumes, the sidecar can write nowhere else. */
    static final Path SCRATCH = Path.of("/controller");

    static final Path WAL_VOLUME = Path.of("/var/lib/postgresql/wal/pg_wal");
    static final Path TABLESPACES = Path.of("/var/lib/postgresql/tablespaces");

    public static Layout of(Map<String, String> environment, Path sockets) {
        return new Layout(
                required(environment, "NAMESPACE"),
                required(environment, "POD_NAME"),
                Path.of(required(environment, "PGDATA")),
                Path.of(required(environment, "SPOOL_DIRECTORY")),
                sockets);
    }

    private static String required(Map<String, String> environment, String name) {
        String value = environment.get(name);
        if (value == null || value.isEmpty()) {
            throw PluginException.refusal(
                    "The variable %s is not set. This command runs as a sidecar that \"rekindle cnpg operator\" has injected."
                            .formatted(name));
        }
        return value;
    }

    Path wal() {
        return dataDirectory.resolve("pg_wal");
    }

    /**
     * The directory with an empty marker file for each WAL file that a recovery was told does not exist. The
     * restore_command stops retrying when it finds the marker.
     */
    Path absenceMarkers() {
        return spool.resolve("absent");
    }

    /** The size of this database's WAL segments. */
    long segmentSize() throws IOException {
        try (Stream<Path> files = Files.list(wal())) {
            return files.filter(file -> Segments.isSegment(String.valueOf(file.getFileName())))
                    .mapToLong(file -> file.toFile().length())
                    .filter(size -> size > 0)
                    .findAny()
                    .orElse(Segments.USUAL_SIZE);
        }
    }
}
