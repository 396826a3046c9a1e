package dev.rekindle.cnpg.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.Commands;
import dev.rekindle.cnpg.plan.Exit;
import dev.rekindle.kube.model.Masking;
import dev.rekindle.kube.model.Text;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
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
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs pgBackRest as a child process. An interrupt kills the process and its workers before the call returns. */
final class ProcessRunner implements CommandRunner {
    private static final Logger LOG = LoggerFactory.getLogger(ProcessRunner.class);
    private static final Pattern SIGNATURE = Pattern.compile("\\bsig=([^&]+)");
    private static final int KEPT_LINES = 40;
    private static final int KEPT_WARNINGS = 1000;

    private final Map<String, String> environment = new HashMap<>(System.getenv());
    private final ArchiveConfiguration.LogLevel logLevel;
    private final ExactVariables exactVariables;
    private final Masking masking;
    private final ExecutorService threads;

    ProcessRunner(
            Map<String, String> repositoryVariables,
            ExactVariables exactVariables,
            ArchiveConfiguration.LogLevel logLevel,
            ExecutorService threads) {
        this.exactVariables = exactVariables;
        this.logLevel = logLevel;
        this.threads = threads;
        environment.entrySet().removeIf(variable -> Commands.isServiceLink(variable.getKey(), variable.getValue()));
        environment.putAll(repositoryVariables);
        this.masking = Masking.ofValues(environment.entrySet().stream()
                .filter(variable -> isCredential(variable.getKey(), variable.getValue()))
                .flatMap(variable -> withSignature(variable.getValue()))
                .toList());
    }

    /** pgBackRest can quote the secret part of an Azure shared access signature without the rest. */
    private static Stream<String> withSignature(String credential) {
        return Stream.concat(
                Stream.of(credential), SIGNATURE.matcher(credential).results().map(found -> found.group(1)));
    }

    private static boolean isCredential(String name, String value) {
        return !name.matches("PWD|OLDPWD|.*_(TYPE|FILE)") && Masking.suggestsCredential(name, value);
    }

    @Override
    public String mask(String text) {
        return masking.apply(text);
    }

    @Override
    public Running start(String command, List<String> arguments) {
        return new InBackground(threads.submit(() -> run(command, arguments)));
    }

    private record InBackground(Future<Exit> exit) implements Running {
        @Override
        public Exit await() throws IOException, InterruptedException {
            return resultOf(exit);
        }

        @Override
        public void cancel() {
            exit.cancel(true);
        }
    }

    @Override
    public List<Exit> runAll(String command, List<List<String>> lines) throws IOException, InterruptedException {
        List<Running> others =
                lines.stream().skip(1).map(line -> start(command, line)).toList();
        try {
            List<Exit> exits = new ArrayList<>(List.of(run(command, lines.get(0))));
            for (Running other : others) {
                exits.add(other.await());
            }
            return exits;
        } finally {
            others.forEach(Running::cancel);
        }
    }

    @Override
    public Exit run(String command, List<String> arguments) throws IOException, InterruptedException {
        Process process = launch(arguments);
        Future<String> output = threads.submit(() -> readOutput(command, process.getInputStream()));
        Future<String> log = threads.submit(() -> readLog(command, process.errorReader(UTF_8)));
        try {
            return new Exit(command, process.waitFor(), resultOf(output), resultOf(log));
        } finally {
            if (process.isAlive()) {
                killWithWorkers(process);
            }
        }
    }

    private Process launch(List<String> arguments) throws IOException {
        List<String> line =
                Stream.concat(Stream.of("pgbackrest"), arguments.stream()).toList();
        ProcessBuilder builder =
                new ProcessBuilder(line).directory(Layout.SCRATCH.toFile()).redirectInput(new File("/dev/null"));
        builder.environment().clear();
        builder.environment().putAll(environment);
        return exactVariables.applyTo(builder).start();
    }

    private static void killWithWorkers(Process process) {
        List<ProcessHandle> family = Stream.concat(Stream.of(process.toHandle()), process.descendants())
                .toList();
        family.forEach(ProcessHandle::destroyForcibly);
        family.forEach(member -> member.onExit().join());
    }

    private static String readOutput(String command, InputStream output) throws IOException {
        return command.equals("info") ? Catalog.slim(output) : new String(output.readAllBytes(), UTF_8);
    }

    /**
     * Copies pgBackRest's standard error to the sidecar's log, and returns its last lines. Earlier warnings about a
     * repository are returned too, since {@link Exit#definitelyAbsent} depends on them.
     */
    String readLog(String command, BufferedReader errors) {
        boolean copied = logLevel.compareTo(ArchiveConfiguration.LogLevel.warn) >= 0;
        Deque<String> last = new ArrayDeque<>();
        Set<String> earlierWarnings = new LinkedHashSet<>();
        errors.lines().map(masking::apply).filter(line -> !line.isBlank()).forEach(line -> {
            if (copied) {
                LOG.info("pgbackrest {}: {}", command, line);
            }
            last.add(line);
            String dropped = last.size() > KEPT_LINES ? last.remove() : "";
            if (dropped.contains("WARN: repo") && earlierWarnings.size() < KEPT_WARNINGS) {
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
}
