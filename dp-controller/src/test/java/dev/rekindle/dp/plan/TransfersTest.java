package dev.rekindle.dp.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.ScriptProgress;
import dev.rekindle.dp.plan.internal.Transfers;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransfersTest {
    private Optional<ScriptProgress> recorded = Optional.empty();

    private static Instant at(int second) {
        return Given.NOON.plusSeconds(second);
    }

    private String see(int second, String line) {
        recorded = Transfers.update(
                "job",
                recorded,
                "other output\nrekindle-progress: " + line + "\nrekindle-progress: restore 7",
                at(second));
        return recorded.map(entry -> Transfers.describe(entry, at(second))).orElse("");
    }

    private Optional<Problem> stallAt(int second) {
        return Transfers.stall(recorded.stream().toList(), at(second));
    }

    @Test
    void theRateComesFromTwoReadingsOfOneActivity() {
        assertThat(see(0, "restore 0 1048576")).isEqualTo("restore 0 B of 1.0 MiB");
        assertThat(see(10, "restore 102400 1048576")).isEqualTo("restore 100.0 KiB of 1.0 MiB, 10.0 KiB/s, 1m33s left");
        assertThat(see(20, "restore 1024 1048576")).as("after a retry").isEqualTo("restore 1.0 KiB of 1.0 MiB");
        assertThat(see(30, "replay 2048")).isEqualTo("replay 2.0 KiB");
        assertThat(see(40, "replay 12288")).isEqualTo("replay 12.0 KiB, 1.0 KiB/s");
    }

    @Test
    void aReadingIsDueOnlyTenSecondsAfterTheLastChange() {
        see(0, "restore 0 9");
        assertThat(Transfers.isDue(List.of(recorded.orElseThrow()), at(10))).isFalse();
        assertThat(Transfers.isDue(List.of(recorded.orElseThrow()), at(11))).isTrue();
    }

    @Test
    void aStandstillChangesTheRecordOnceAndIsNamedAfterFiveMinutes() {
        see(0, "restore 0 4096");
        see(10, "restore 1024 4096");
        assertThat(see(20, "restore 1024 4096")).isEqualTo("restore 1.0 KiB of 4.0 KiB");
        Optional<ScriptProgress> still = recorded;

        assertThat(see(310, "restore 1024 4096")).endsWith("standing still since " + at(10));
        assertThat(recorded).isEqualTo(still);
        assertThat(stallAt(309)).isEmpty();
        assertThat(stallAt(310)).map(Problem::reason).contains(Reason.TransferStalled);

        see(320, "verify");
        assertThat(stallAt(9000)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"hunter22 1 2", "restore -1 2", "restore 1 2 hunter22", "restore 99999999999999999999 1"})
    void aLineOfAnotherFormIsNoProgress(String line) {
        assertThat(see(0, line)).isEmpty();
    }
}
