package dev.rekindle.cnpg.sidecar;

import static dev.rekindle.cnpg.Samples.REPOSITORY;
import static dev.rekindle.cnpg.Samples.archive;
import static dev.rekindle.cnpg.Samples.tree;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.success;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Commands;
import dev.rekindle.cnpg.plan.Exit;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A stand-in for pgBackRest that runs no process. A test scripts the result of each command. */
final class PgBackRestStandIn implements CommandRunner, StanzaResolver {
    /** Gives the result of one command line. */
    interface Script {
        Exit run(List<String> arguments) throws IOException;
    }

    /** The name of each command that was run, in order. */
    final List<String> ran = new ArrayList<>();

    /** The last argument of each command in the background that was cancelled. */
    final List<String> cancelled = new ArrayList<>();

    private final Map<String, Script> scripts = new HashMap<>();
    private final Archive archive;

    PgBackRestStandIn(String configuration) {
        this(List.of(REPOSITORY), configuration);
    }

    PgBackRestStandIn(List<String> repositories, String configuration) {
        archive = archive("any", "repositories: %s, %s".formatted(repositories, configuration), "");
    }

    static Layout layoutIn(Path root, String pod) {
        return new Layout("prod", pod, root.resolve("data"), root.resolve("spool"), root);
    }

    /** Writes the two files by which the sidecar knows which database the data directory holds. */
    static void initialize(Layout layout, int version, long systemId) throws IOException {
        Path global = Files.createDirectories(layout.dataDirectory().resolve("global"));
        Files.write(
                global.resolve("pg_control"),
                ByteBuffer.allocate(8192)
                        .order(ByteOrder.nativeOrder())
                        .putLong(systemId)
                        .array());
        Files.writeString(layout.dataDirectory().resolve("PG_VERSION"), version + "\n");
    }

    static Exit success(String output) {
        return new Exit("any", 0, output, "");
    }

    static Exit failure(int code, String log) {
        return new Exit("any", code, "", log);
    }

    /** The result of the info command for a stanza that is described in YAML. */
    static Exit info(String stanza) {
        return success(Json.write(List.of(tree(stanza))));
    }

    void on(String command, Script script) {
        scripts.put(command, script);
    }

    @Override
    public PgBackRest resolve(PostgresCluster cluster, PostgresCluster.Use use) {
        return new PgBackRest(
                archive, new Commands(archive.configuration(), use.archive(), "/data", "/controller"), this);
    }

    @Override
    public Exit run(String command, List<String> arguments) throws IOException {
        ran.add(command);
        return requireNonNull(scripts.get(command), "unexpected command " + command)
                .run(arguments);
    }

    /** Runs the command at once, and keeps its result. */
    @Override
    public Running start(String command, List<String> arguments) {
        Exit exit;
        try {
            exit = run(command, arguments);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new Running() {
            @Override
            public Exit await() throws InterruptedException {
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
                return exit;
            }

            @Override
            public void cancel() {
                cancelled.add(arguments.get(arguments.size() - 1));
            }
        };
    }

    @Override
    public List<Exit> runAll(String command, List<List<String>> lines) throws IOException {
        List<Exit> exits = new ArrayList<>();
        for (List<String> line : lines) {
            exits.add(run(command, line));
        }
        return exits;
    }

    @Override
    public String mask(String text) {
        return text;
    }
}
