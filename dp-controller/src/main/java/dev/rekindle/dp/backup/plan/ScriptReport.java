package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.internal.JobContainers;
import io.fabric8.kubernetes.api.model.Pod;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * What a backup script reports in {@code $DP_BACKUP_INFO_FILE}. These are the only fields of a Backup's status that a
 * script may set; anything else in the file is ignored.
 */
public record ScriptReport(
        @Nullable String totalSize, BackupStatus.@Nullable TimeRange timeRange, List<Map<String, String>> extras) {
    public static final ScriptReport NONE = new ScriptReport(null, null, List.of());

    /** Reads the report from the termination message of the Pod of a Job that succeeded. */
    public static Verdict<ScriptReport> of(Optional<Pod> pod) {
        // The report can hold extras that a restore needs, so a Backup whose report is lost must fail.
        if (pod.isEmpty() || "Failed".equals(pod.get().getStatus().getPhase())) {
            return refuse(
                    Reason.JobVanished,
                    "The script succeeded, but its Pod was removed before its report was read, as happens when a node is removed. Create the Backup again.");
        }
        Optional<ScriptReport> report =
                JobContainers.terminationMessage(pod.get()).flatMap(ScriptReport::parse);
        return report.isPresent()
                ? go(report.get())
                : refuse(
                        Reason.JobFailed,
                        "The script's $DP_BACKUP_INFO_FILE could not be read: it is not a JSON object of at most 4096 bytes, or its timeRange or its extras are malformed. Correct the script, then create the Backup again.");
    }

    public static Optional<ScriptReport> parse(String text) {
        try {
            return Optional.of(text.strip())
                    .filter(json -> json.startsWith("{"))
                    .map(json -> Json.read(json, ScriptReport.class))
                    .filter(ScriptReport::isStorable);
        } catch (JacksonException e) {
            return Optional.empty();
        }
    }

    /** A status that the API server refuses would keep the Backup Running until its deadline. */
    private boolean isStorable() {
        return (timeRange == null || RestoreTime.isStorable(timeRange.start(), timeRange.end()))
                && extras.stream()
                        .allMatch(extra ->
                                extra != null && extra.values().stream().allMatch(Objects::nonNull));
    }

    /** Copies the size and the time range into an action. A size that is not a quantity is dropped. */
    public BackupAction into(BackupAction action) {
        return action.withTotalSize(Claims.bytes(totalSize).isPresent() ? totalSize : null)
                .withTimeRange(timeRange);
    }

    /** Totals the actions of a Full or Selective Backup. Its time range runs from the first start to the last end. */
    static BackupStatus summed(BackupStatus status) {
        return combined(status, Comparator.naturalOrder());
    }

    /**
     * Totals the actions of a Continuous Backup. Its time range holds only the times that every action has archived,
     * and is unset until every action has reported an end.
     */
    public static BackupStatus overlapped(BackupStatus status) {
        BackupStatus all = combined(status, Comparator.reverseOrder());
        return status.actions().stream()
                        .allMatch(action ->
                                action.timeRange() != null && action.timeRange().end() != null)
                ? all
                : all.withTimeRange(null);
    }

    private static BackupStatus combined(BackupStatus status, Comparator<Instant> order) {
        return status.withTotalSize(sumOfSizes(status.actions())).withTimeRange(combinedRange(status.actions(), order));
    }

    private static @Nullable String sumOfSizes(List<BackupAction> actions) {
        return actions.stream()
                .flatMap(action -> Claims.bytes(action.totalSize()).stream())
                .reduce(BigDecimal::add)
                .map(sum -> sum.toBigInteger().toString())
                .orElse(null);
    }

    /** The natural order gives the span of all ranges, and the reverse order gives their intersection. */
    private static BackupStatus.@Nullable TimeRange combinedRange(
            List<BackupAction> actions, Comparator<Instant> order) {
        List<BackupStatus.TimeRange> ranges = actions.stream()
                .map(BackupAction::timeRange)
                .filter(Objects::nonNull)
                .toList();
        if (ranges.isEmpty()) {
            return null;
        }
        Optional<Instant> start = ranges.stream()
                .map(BackupStatus.TimeRange::start)
                .filter(Objects::nonNull)
                .min(order);
        Optional<Instant> end = ranges.stream()
                .map(BackupStatus.TimeRange::end)
                .filter(Objects::nonNull)
                .max(order);
        return new BackupStatus.TimeRange(
                start.orElse(null), end.orElse(null), ranges.get(0).timeZone());
    }
}
