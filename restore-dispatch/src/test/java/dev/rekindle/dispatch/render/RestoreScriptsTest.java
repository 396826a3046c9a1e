package dev.rekindle.dispatch.render;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.restore.ReadyConfig;
import dev.rekindle.kube.model.internal.JobTemplate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the scripts in this machine's own sh. */
@Timeout(60)
class RestoreScriptsTest {
    @TempDir
    Path folder;

    private int run(List<String> wrapper, String script) throws IOException, InterruptedException {
        // As the kubelet would, before the shell sees it.
        Stream<String> unescaped = wrapper.stream().map(word -> word.replace("$$", "$"));
        return new ProcessBuilder(
                        Stream.concat(unescaped, Stream.of("sh", "-c", script)).toList())
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start()
                .waitFor();
    }

    private static List<String> thenRequireData(List<StepOrder.ClaimMount> mounts) {
        return JobTemplate.argumentsThen(RestoreScripts.requireDataInEveryClaim(mounts));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            echo rows > table                              | 0
            mkdir -p .a/b; echo rows > .a/b/.hidden        | 0
            echo rows > table; exit 3                      | 3
            true                                           | 197
            mkdir pgdata; touch pgdata/marker              | 197
            mkdir lost+found; echo old > lost+found/1      | 197
            ln -s /etc/passwd link; ln -s . loop           | 197
            """)
    void aClaimMustHoldAFileWithSomethingInIt(String script, int exit) throws Exception {
        Path claim = Files.createDirectory(folder.resolve("it's $(a) claim"));
        assertThat(run(
                        thenRequireData(List.of(new StepOrder.ClaimMount("data", claim.toString(), Map.of()))),
                        "cd it*; " + script))
                .isEqualTo(exit);
    }

    @Test
    void d15TheProbeIsTriedAgainAfterAFailureAndAfterAHang() throws Exception {
        ReadyConfig.ReadinessProbe probe = new ReadyConfig.ReadinessProbe(null, 0, 1, 1);
        assertThat(run(
                        RestoreScripts.awaitReadiness(probe).commandWithArguments(),
                        "echo >> tries; case `wc -l < tries` in *1) exit 1;; *2) exec sleep 600;; esac"))
                .isZero();
        assertThat(Files.readAllLines(folder.resolve("tries"))).hasSize(3);
    }

    @Test
    void aClaimMountedInsideAnotherDoesNotCountAsItsData() throws Exception {
        Path inner = Files.createDirectories(folder.resolve("data/wal"));
        List<StepOrder.ClaimMount> mounts = List.of(
                new StepOrder.ClaimMount("data", folder + "/data/", Map.of()),
                new StepOrder.ClaimMount("wal", inner.toString(), Map.of()));
        assertThat(run(thenRequireData(mounts), "echo log > data/wal/1")).isEqualTo(RestoreScripts.EMPTY_CLAIM_EXIT);
        assertThat(run(thenRequireData(mounts), "echo rows > data/table")).isZero();
    }

    @Test
    void beforeTheLastStepOneClaimWithDataIsEnough() throws Exception {
        List<StepOrder.ClaimMount> mounts = List.of(
                new StepOrder.ClaimMount(
                        "data", Files.createDirectory(folder.resolve("data")).toString(), Map.of()),
                new StepOrder.ClaimMount(
                        "wal",
                        Files.createDirectory(folder.resolve("@MESSAGE@")).toString(),
                        Map.of()));
        List<String> command = JobTemplate.argumentsThen(RestoreScripts.requireDataInAnyClaim(mounts));

        assertThat(run(command, "true")).isEqualTo(RestoreScripts.EMPTY_CLAIM_EXIT);
        assertThat(run(command, "echo log > @MESSAGE@/1")).isZero();
    }
}
