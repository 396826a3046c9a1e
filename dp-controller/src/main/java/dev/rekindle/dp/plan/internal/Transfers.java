package dev.rekindle.dp.plan.internal;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.ScriptProgress;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.internal.ProgressLine;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** Reads the progress lines of a script's log, and says what they mean. docs/addon-authors.md describes the protocol. */
public final class Transfers {
    /** The least time between two status writes for progress. */
    public static final Duration INTERVAL = Duration.ofSeconds(10);

    static final Duration STANDSTILL = Duration.ofMinutes(5);

    private Transfers() {}

    /** Whether the logs of an object's Jobs may be read again. */
    public static boolean isDue(List<ScriptProgress> recorded, Instant now) {
        return recorded.stream()
                .allMatch(entry -> now.isAfter(entry.measuredAt().plus(INTERVAL)));
    }

    /** When to look at Jobs again. A script that has reported nothing in its first minute probably never will. */
    public static Instant nextReading(List<ScriptProgress> recorded, Instant lastJobStart, Instant now) {
        boolean silent = recorded.isEmpty() && now.isAfter(lastJobStart.plusSeconds(60));
        return now.plus(silent ? Duration.ofMinutes(1) : INTERVAL.plusSeconds(1));
    }

    /** Brings a Job's record up to date with the end of its log. While the script stands still, the record changes only once. */
    public static Optional<ScriptProgress> update(
            String job, Optional<ScriptProgress> before, String log, Instant now) {
        Optional<ScriptProgress> moved = ProgressLine.lastIn(log)
                .filter(line -> before.filter(old ->
                                old.activity().equals(line.activity()) && Objects.equals(old.bytesDone(), line.done()))
                        .isEmpty())
                .map(line -> new ScriptProgress(
                        job,
                        line.activity(),
                        line.done(),
                        line.expected(),
                        before.map(old -> rate(old, line, now)).orElse(null),
                        now,
                        now));
        return moved.or(() -> before.map(old -> standingStill(old, now)));
    }

    /** There is no rate across two activities, nor after a retry has started again from the beginning. */
    private static @Nullable Long rate(ScriptProgress old, ProgressLine line, Instant now) {
        Long from = old.bytesDone();
        Long to = line.done();
        if (from == null || to == null || to < from || !old.activity().equals(line.activity())) {
            return null;
        }
        return (to - from) / Math.max(1, Duration.between(old.measuredAt(), now).toSeconds());
    }

    private static ScriptProgress standingStill(ScriptProgress old, Instant now) {
        return Objects.requireNonNullElse(old.bytesPerSecond(), 0L) == 0
                ? old
                : new ScriptProgress(
                        old.job(), old.activity(), old.bytesDone(), old.bytesExpected(), 0L, now, old.movedAt());
    }

    /** Names a transfer that has stood still for too long. Work that is not counted in bytes may take any time. */
    public static Optional<Problem> stall(List<ScriptProgress> recorded, Instant now) {
        return recorded.stream()
                .filter(entry -> isStalled(entry, now))
                .findFirst()
                .map(entry -> Reason.TransferStalled.because(
                        "Job %s has stood still since %s, at %s. Check the repository, the network, the volume and the Job's log."
                                .formatted(entry.job(), entry.movedAt(), amount(entry))));
    }

    private static boolean isStalled(ScriptProgress entry, Instant now) {
        return entry.bytesDone() != null && !now.isBefore(entry.movedAt().plus(STANDSTILL));
    }

    /** From 0 to 100, if the script has said how much it expects. */
    public static Optional<Integer> percent(ScriptProgress entry) {
        Long done = entry.bytesDone();
        Long expected = entry.bytesExpected();
        return done == null || expected == null || expected == 0
                ? Optional.empty()
                : Optional.of((int) Math.min(100, 100.0 * done / expected));
    }

    /** Such as "restore 1.0 GiB of 4.0 GiB, 50.0 MiB/s, 1m1s left". */
    public static String describe(ScriptProgress entry, Instant now) {
        if (isStalled(entry, now)) {
            return "%s, standing still since %s".formatted(amount(entry), entry.movedAt());
        }
        long rate = Objects.requireNonNullElse(entry.bytesPerSecond(), 0L);
        if (rate == 0) {
            return amount(entry);
        }
        long left = Objects.requireNonNullElse(entry.bytesExpected(), 0L)
                - Objects.requireNonNullElse(entry.bytesDone(), 0L);
        long seconds = Math.min(left / rate + 1, Duration.ofDays(365).toSeconds());
        return "%s, %s/s%s"
                .formatted(
                        amount(entry),
                        Sizes.text(rate),
                        left <= 0 ? "" : ", %s left".formatted(GoDuration.between(now, now.plusSeconds(seconds))));
    }

    private static String amount(ScriptProgress entry) {
        Long done = entry.bytesDone();
        Long expected = entry.bytesExpected();
        return entry.activity()
                + (done == null ? "" : " " + Sizes.text(done))
                + (expected == null ? "" : " of " + Sizes.text(expected));
    }

    /** A Backup's status has KubeBlocks' schema, so its progress is kept in its extras while it runs. */
    public static List<ScriptProgress> of(BackupStatus status) {
        return status.extras().stream()
                .flatMap(extra -> Stream.ofNullable(extra.get(Labels.PROGRESS)))
                .flatMap(Transfers::parse)
                .toList();
    }

    private static Stream<ScriptProgress> parse(String json) {
        try {
            return Stream.ofNullable(Json.read(json, ScriptProgress.class))
                    .filter(entry -> Stream.of(entry.job(), entry.activity(), entry.measuredAt(), entry.movedAt())
                            .allMatch(Objects::nonNull));
        } catch (JacksonException notOurs) {
            return Stream.of();
        }
    }

    public static BackupStatus into(BackupStatus status, List<ScriptProgress> progress) {
        return status.withExtras(Stream.concat(
                        status.extras().stream().filter(extra -> !extra.containsKey(Labels.PROGRESS)),
                        progress.stream().map(entry -> Map.of(Labels.PROGRESS, Json.write(entry))))
                .toList());
    }
}
