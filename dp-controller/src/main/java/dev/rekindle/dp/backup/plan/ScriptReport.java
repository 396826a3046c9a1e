package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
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

/** The fields of a Backup's status that its script may report. Anything else in the info file is ignored. */
public record ScriptReport(
        @Nullable String totalSize, BackupStatus.@Nullable TimeRange timeRange, List<Map<String, String>> extras) {
    public static final ScriptReport NONE = new ScriptReport(null, null, List.of());

    /** From the termination message. */
    public static Verdict<ScriptReport> of(Optional<Pod> pod) {
        // The report can hold extras that a restore needs, so the Backup cannot do without it.
        if (pod.filter(found -> !"Failed".equals(found.getStatus().getPhase())).isEmpty()) {
            return refuse(
                    Reason.JobVanished,
                    "The script succeeded, but its Pod was removed before its report was read, as happens when a node goes. Create the Backup again.");
        }
        return pod.stream()
                .flatMap(found -> found.getStatus().getContainerStatuses().stream())
                .flatMap(container -> Pods.end(container).stream())
                .map(ContainerStateTerminated::getMessage)
                .filter(Objects::nonNull)
                .findFirst()
                .flatMap(ScriptReport::parse)
                .map(Verdict::go)
                .orElseGet(
                        () -> refuse(
                                Reason.JobFailed,
                                "The script's $DP_BACKUP_INFO_FILE could not be read: it is no JSON object of at most 4096 bytes. Correct the script, then create the Backup again."));
    }

    public static Optional<ScriptReport> parse(String text) {
        try {
            return Optional.of(text.strip())
                    .filter(json -> json.startsWith("{"))
                    .map(json -> Json.read(json, ScriptReport.class));
        } catch (JacksonException e) {
            return Optional.empty();
        }
    }

    public BackupAction into(BackupAction action) {
        return action.withTotalSize(Claims.bytes(totalSize).isPresent() ? totalSize : null)
                .withTimeRange(timeRange);
    }

    /** Copies that were each taken once span from the first start to the last end. */
    static BackupStatus summed(BackupStatus status) {
        return combined(status, Comparator.naturalOrder());
    }

    /** Logs hold a moment only if all of them do. */
    public static BackupStatus overlapped(BackupStatus status) {
        BackupStatus all = combined(status, Comparator.reverseOrder());
        return status.actions().stream()
                        .allMatch(action ->
                                action.timeRange() != null && action.timeRange().end() != null)
                ? all
                : all.withTimeRange(null);
    }

    private static BackupStatus combined(BackupStatus status, Comparator<Instant> order) {
        List<BackupStatus.TimeRange> ranges = status.actions().stream()
                .map(BackupAction::timeRange)
                .filter(Objects::nonNull)
                .toList();
        return status.withTotalSize(status.actions().stream()
                        .flatMap(action -> Claims.bytes(action.totalSize()).stream())
                        .reduce(BigDecimal::add)
                        .map(sum -> sum.toBigInteger().toString())
                        .orElse(null))
                .withTimeRange(
                        ranges.isEmpty()
                                ? null
                                : new BackupStatus.TimeRange(
                                        ranges.stream()
                                                .map(BackupStatus.TimeRange::start)
                                                .filter(Objects::nonNull)
                                                .min(order)
                                                .orElse(null),
                                        ranges.stream()
                                                .map(BackupStatus.TimeRange::end)
                                                .filter(Objects::nonNull)
                                                .max(order)
                                                .orElse(null),
                                        ranges.get(0).timeZone()));
    }
}
