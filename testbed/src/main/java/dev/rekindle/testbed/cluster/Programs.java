package dev.rekindle.testbed.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.kube.model.Text;
import dev.rekindle.testbed.TestbedException;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Runs programs of this machine. */
public final class Programs {
    private Programs() {}

    /**
     * Finds kubectl, helm, grpcurl or shellcheck. The version that the testbed pins comes before the one on the PATH, so
     * that a test gives the same result on every machine. For example, kubectl 1.30 to 1.33 can drop the first messages
     * of an exec.
     */
    public static Path tool(String name) {
        return new Toolbox().tool(name);
    }

    /** Whether the program is on the PATH, or can be taken from conda-forge. */
    public static boolean canProvide(String name) {
        return isOnPath(name) || Toolbox.conda().isPresent();
    }

    public static boolean isOnPath(String name) {
        return find(name).isPresent();
    }

    static Optional<Path> find(String name) {
        return Stream.of((requireNonNullElse(System.getenv("PATH"), "") + ":/usr/sbin:/sbin").split(":", -1))
                .filter(folder -> !folder.isEmpty())
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
    }

    /** A free loopback port for a program to listen on. */
    public static int freePort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts a program that runs until it is stopped, or until this process ends. */
    public static Process start(ProcessBuilder builder) {
        try {
            Process process = builder.start();
            Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
            return process;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs a program and returns its output. If the program fails, the exception holds the end of the output. */
    public static String run(Map<String, String> environment, List<String> command) {
        return run(environment, command, Duration.ofDays(1));
    }

    /** Like {@link #run(Map, List)}, but kills the program and its children once the time is up, which is a failure. */
    public static String run(Map<String, String> environment, List<String> command, Duration patience) {
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectInput(new File("/dev/null"));
        builder.environment().putAll(environment);
        try {
            Process process = builder.start();
            CompletableFuture<Process> inTime = process.onExit()
                    .orTimeout(patience.toMillis(), TimeUnit.MILLISECONDS)
                    .exceptionally(late -> killWithChildren(process));
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (inTime.join().onExit().join().exitValue() != 0) {
                throw new TestbedException(
                        "%s failed:%n%s".formatted(String.join(" ", command), Text.tail(output, 3000)));
            }
            return output;
        } catch (IOException e) {
            throw new TestbedException("%s cannot be run: %s".formatted(command.get(0), e.getMessage()));
        }
    }

    private static Process killWithChildren(Process process) {
        List<ProcessHandle> children = process.descendants().toList();
        // Unlike the process itself, its handle leaves the output open to be read.
        process.toHandle().destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
        return process;
    }
}
