package dev.rekindle.testbed;

import dev.rekindle.testbed.cluster.Checkout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.awaitility.Awaitility;

/** The packaged operator as a process of its own, with the launcher's JVM options. */
public final class OperatorProcess implements AutoCloseable {
    private final Scratch scratch = Scratch.create();
    private final Path log = scratch.path().resolve("log");
    private final Process process;

    /** Returns once it is ready. */
    public OperatorProcess(Path kubeconfig, String... flags) {
        ProcessBuilder builder = new ProcessBuilder(Stream.concat(
                                Stream.of(
                                        Checkout.root()
                                                .resolve("deploy/target/rekindle/rekindle/bin/rekindle")
                                                .toString(),
                                        "operator",
                                        "--kubeconfig=" + kubeconfig,
                                        "--http-port=0",
                                        "--probe-address=127.0.0.1",
                                        "--probe-port=0"),
                                Stream.of(flags))
                        .toList())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        try {
            process = builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Awaitility.await("the operator to be ready")
                .pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofMinutes(3))
                .until(() -> !process.isAlive() || Scratch.read(log).contains("Running against"));
        if (!process.isAlive()) {
            throw new TestbedException("The operator did not start: " + Scratch.read(log));
        }
    }

    /** As kill -9. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().join();
        scratch.close();
    }
}
