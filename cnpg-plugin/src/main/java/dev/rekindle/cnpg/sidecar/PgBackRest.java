package dev.rekindle.cnpg.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.Commands;
import dev.rekindle.cnpg.plan.Exit;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.kube.model.Masking;
import dev.rekindle.kube.model.Text;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs pgBackRest on one stanza. */
final class PgBackRest {
    private static final Logger LOG = LoggerFactory.getLogger(PgBackRest.class);
    private static final int KEPT_LINES = 40;

    /** A new Cluster's first WAL file and first backup both create the stanza, and pgBackRest fails whichever meets the other's lock. */
    private static final ReentrantLock CREATING = new ReentrantLock();

    private final String archive;
    private final Commands commands;
    private final Map<String, String> environment = new HashMap<>(System.getenv());
    private final Masking masking;
    private final ExecutorService threads;

    PgBackRest(String archive, Commands commands, Map<String, String> access, ExecutorService threads) {
        this.archive = archive;
        this.commands = commands;
        this.threads = threads;
        environment.entrySet().removeIf(variable -> Commands.isServiceLink(variable.getKey(), variable.getValue()));
        environment.putAll(access);
        this.masking = Masking.ofValues(environment.entrySet().stream()
                .filter(variable -> !variable.getKey().matches("PWD|OLDPWD|.*_(TYPE|FILE)")
                        && Masking.suggestsCredential(variable.getKey(), variable.getValue()))
                .map(Map.Entry::getValue)
                .toList());
    }

    Commands commands() {
        return commands;
    }

    ArchiveConfiguration configuration() {
        return commands.configuration();
    }

    Catalog catalog() throws IOException, InterruptedException {
        return Catalog.parse(run("info", commands.info()).orThrow());
    }

    /** For a decision that needs every repository's word. */
    Catalog wholeCatalog() throws IOException, InterruptedException {
        Catalog catalog = catalog();
        if (!catalog.outages().isEmpty()) {
            throw unreadable(catalog);
        }
        return catalog;
    }

    PluginException unreadable(Catalog catalog) {
        return new PluginException(
                PluginException.Code.UNAVAILABLE,
                "The %s cannot be read. Check the endpoint, the credentials, the CA and the encryption key. pgBackRest said:\n%s"
                        .formatted(this, masking.apply(String.join("\n", catalog.outages()))));
    }

    /** Creates the stanza in every repository that lacks it. */
    void completeStanza() throws IOException, InterruptedException {
        CREATING.lockInterruptibly();
        try {
            if (catalog().incomplete()) {
                run("stanza-create", commands.createStanza()).orThrow();
                LOG.info("Created the {}", this);
            }
        } finally {
            CREATING.unlock();
        }
    }

    /** Several processes at once. Results keep the order. */
    List<Exit> runAll(String command, List<List<String>> lines) throws IOException, InterruptedException {
        List<Future<Exit>> others = lines.stream()
                .skip(1)
                .map(line -> threads.submit(() -> run(command, line)))
                .toList();
        try {
            List<Exit> exits = new ArrayList<>(List.of(run(command, lines.get(0))));
            for (Future<Exit> other : others) {
                exits.add(resultOf(other));
            }
            return exits;
        } finally {
            others.forEach(other -> other.cancel(true));
        }
    }

    /** An interrupt ends the process and its workers before this returns. */
    Exit run(String command, List<String> arguments) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(Stream.concat(Stream.of("pgbackrest"), arguments.stream())
                        .toList())
                .directory(Layout.SCRATCH.toFile())
                .redirectInput(new File("/dev/null"));
        builder.environment().clear();
        builder.environment().putAll(environment);
        Process process = builder.start();
        Future<String> output = threads.submit(() -> command.equals("info")
                ? Catalog.slim(process.getInputStream())
                : new String(process.getInputStream().readAllBytes(), UTF_8));
        Future<String> log = threads.submit(() -> follow(command, process.errorReader(UTF_8)));
        try {
            return new Exit(command, process.waitFor(), resultOf(output), resultOf(log));
        } finally {
            if (process.isAlive()) {
                List<ProcessHandle> family = Stream.concat(Stream.of(process.toHandle()), process.descendants())
                        .toList();
                family.forEach(ProcessHandle::destroyForcibly);
                family.forEach(member -> member.onExit().join());
            }
        }
    }

    /** Passes its lines on to our log, and gives the last ones. A warning about a repository is never dropped. */
    private String follow(String command, BufferedReader errors) {
        Deque<String> last = new ArrayDeque<>();
        Set<String> earlierWarnings = new LinkedHashSet<>();
        errors.lines().map(masking::apply).filter(line -> !line.isBlank()).forEach(line -> {
            if (configuration().logLevel().compareTo(ArchiveConfiguration.LogLevel.warn) >= 0) {
                LOG.info("pgbackrest {}: {}", command, line);
            }
            last.add(line);
            String dropped = last.size() > KEPT_LINES ? last.remove() : "";
            if (dropped.contains("WARN: repo") && earlierWarnings.size() < 1000) {
                earlierWarnings.add(dropped);
            }
        });
        return Stream.concat(earlierWarnings.stream(), last.stream()).collect(joining("\n"));
    }

    private static <T> T resultOf(Future<T> work) throws IOException, InterruptedException {
        try {
            return work.get();
        } catch (ExecutionException e) {
            throw new IOException(Text.describe(requireNonNull(e.getCause())), e);
        }
    }

    @Override
    public String toString() {
        return "stanza %s of Archive %s".formatted(commands.stanza(), archive);
    }
}
