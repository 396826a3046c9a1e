package dev.rekindle.testbed;

import dev.rekindle.kube.model.Text;
import dev.rekindle.testbed.cluster.Launcher;
import dev.rekindle.testbed.cluster.Programs;
import io.smallrye.mutiny.Uni;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.Awaitility;

/** The packaged operator as a process of its own, with the launcher's JVM options. */
public final class OperatorProcess implements AutoCloseable {
    private static final Pattern HELD = Pattern.compile("has been blocked for (\\d+) ms");
    private static final Pattern STACK = Pattern.compile("Thread blocked\\R((?:\\s+at .*\\R)++)");
    private static final Pattern PAUSE = Pattern.compile("Safepoint .* Total: (\\d+) ns");

    private final Scratch scratch = Scratch.create();
    private final Path log = scratch.path().resolve("log");
    private final int probePort = Programs.freePort();
    private final HttpClient http = HttpClient.newBuilder()
            .proxy(HttpClient.Builder.NO_PROXY)
            .version(HttpClient.Version.HTTP_1_1)
            .build();
    private final Process process;
    private final Duration untilReady;
    private final int loggedUntilReady;
    private volatile boolean stopping;

    /** Starts the operator, and returns once the operator is ready. */
    public OperatorProcess(Launcher launcher, Path kubeconfig, String javaOptions, String... flags) {
        ProcessBuilder builder = new ProcessBuilder(Stream.of(
                                launcher.operator(kubeconfig),
                                List.of("--http-port=0", "--probe-address=127.0.0.1", "--probe-port=" + probePort),
                                List.of(flags))
                        .flatMap(List::stream)
                        .toList())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().merge("REKINDLE_JAVA_OPTIONS", javaOptions, (given, ours) -> ours + " " + given);
        long began = System.nanoTime();
        process = Programs.start(builder);
        Awaitility.await("the operator to be ready")
                .pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofMinutes(3))
                .until(() -> !process.isAlive() || Scratch.read(log).contains("Running against"));
        untilReady = Duration.ofNanos(System.nanoTime() - began);
        if (!process.isAlive()) {
            throw new TestbedException("The operator did not start: " + Scratch.read(log));
        }
        loggedUntilReady = Scratch.read(log).length();
    }

    /** Registers a listener that is given the end of the log if the operator exits without being asked to. */
    public void onCrash(Consumer<String> listener) {
        Uni.createFrom().completionStage(process.onExit()).subscribe().with(ended -> {
            if (!stopping) {
                listener.accept(Text.tail(Scratch.read(log), 2000));
            }
        });
    }

    public int probePort() {
        return probePort;
    }

    public int httpPort() {
        return Pattern.compile("The dashboard is at http://[^:]+:(\\d+)/")
                .matcher(Scratch.read(log))
                .results()
                .mapToInt(found -> Integer.parseInt(found.group(1)))
                .findFirst()
                .orElseThrow();
    }

    public double secondsUntilReady() {
        return untilReady.toMillis() / 1e3;
    }

    /** How many API calls the operator has made with any of these HTTP methods. */
    public long calls(String methods) {
        return sumOf("rekindle_api_calls_total\\{method=\"(?:" + methods + ")\"");
    }

    /** How many of the operator's watches have run to their end. */
    public long watches() {
        return sumOf("rekindle_api_watches_total");
    }

    private long sumOf(String series) {
        String metrics = http.sendAsync(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + probePort + "/metrics"))
                                .build(),
                        HttpResponse.BodyHandlers.ofString())
                .join()
                .body();
        return Pattern.compile("(?m)^" + series + ".* (\\S+)$")
                .matcher(metrics)
                .results()
                .mapToLong(found -> (long) Double.parseDouble(found.group(1)))
                .sum();
    }

    public long peakResidentMebibytes() {
        return Pattern.compile("VmHWM:\\s*(\\d+)")
                .matcher(Scratch.read(Path.of("/proc/" + process.pid() + "/status")))
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)) / 1024)
                .sum();
    }

    public Duration processorTime() {
        return process.info().totalCpuDuration().orElseThrow();
    }

    /** The times, in milliseconds, for which Vert.x has logged a blocked event loop since the operator became ready. */
    public LongSummaryStatistics loopHeld() {
        return HELD.matcher(Scratch.read(log).substring(loggedUntilReady))
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .summaryStatistics();
    }

    /** For each of those times, where the event loop was: the innermost frame, and the innermost frame of Rekindle's own. */
    public List<String> whereLoopWasHeld() {
        return STACK.matcher(Scratch.read(log).substring(loggedUntilReady))
                .results()
                .map(found -> found.group(1).lines().map(String::strip).toList())
                .map(frames -> frames.get(0)
                        + frames.stream()
                                .filter(frame -> frame.contains("dev.rekindle"))
                                .findFirst()
                                .map(own -> ", below " + own.substring(3))
                                .orElse(""))
                .toList();
    }

    /** The longest time for which the JVM has stopped all threads since the operator became ready. It needs {@code -Xlog:safepoint}. */
    public Duration longestPause() {
        return Duration.ofNanos(PAUSE.matcher(Scratch.read(log).substring(loggedUntilReady))
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .max()
                .orElse(0));
    }

    /** Kills the operator as {@code kill -9} does. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        stopping = true;
        process.destroy();
        process.onExit().join();
        scratch.close();
    }
}
