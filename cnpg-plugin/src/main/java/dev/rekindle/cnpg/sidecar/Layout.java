package dev.rekindle.cnpg.sidecar;

import dev.rekindle.cnpg.plan.PluginException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Who and where the sidecar is, by the variables that the host and the injection set. */
public record Layout(String namespace, String pod, Path dataDirectory, Path spool, Path sockets) {
    /** The host's own volume, and the only place besides the data that can be written. */
    static final Path SCRATCH = Path.of("/controller");

    static final Path WAL_VOLUME = Path.of("/var/lib/postgresql/wal/pg_wal");
    static final Path TABLESPACES = Path.of("/var/lib/postgresql/tablespaces");

    public static Layout of(Map<String, String> environment, Path sockets) {
        UnaryOperator<String> required = name -> Optional.ofNullable(environment.get(name))
                .filter(value -> !value.isEmpty())
                .orElseThrow(() -> PluginException.refusal(
                        "The variable %s is not set. This command runs as a sidecar that \"rekindle cnpg operator\" has injected."
                                .formatted(name)));
        return new Layout(
                required.apply("NAMESPACE"),
                required.apply("POD_NAME"),
                Path.of(required.apply("PGDATA")),
                Path.of(required.apply("SPOOL_DIRECTORY")),
                sockets);
    }

    Path wal() {
        return dataDirectory.resolve("pg_wal");
    }

    /** Has an empty file for each WAL file that a recovery was told does not exist. */
    Path absences() {
        return spool.resolve("absent");
    }
}
