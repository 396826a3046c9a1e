package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.Backup;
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
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** The fields of a Backup's status that its script may report. Anything else in the info file is ignored. */
public record ScriptReport(
        @Nullable String totalSize, BackupStatus.@Nullable TimeRange timeRange, List<Map<String, String>> extras) {

    public static Verdict<ScriptReport> of(Optional<Pod> pod) {
        String message = pod.stream()
                .flatMap(found -> found.getStatus().getContainerStatuses().stream())
                .flatMap(container -> Pods.end(container).stream())
                .map(ContainerStateTerminated::getMessage)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse("")
                .strip();
        Verdict<ScriptReport> unreadable = refuse(
                Reason.JobFailed,
                "The script's $DP_BACKUP_INFO_FILE could not be read: it is no JSON object of at most 4096 bytes, or its Pod is gone. Correct the script, then create the Backup again.");
        try {
            return message.startsWith("{") ? go(Json.read(message, ScriptReport.class)) : unreadable;
        } catch (JacksonException e) {
            return unreadable;
        }
    }

    /** The Backup with one more copy stored. */
    public BackupStatus addTo(BackupStatus status, int action, Instant now) {
        List<BackupAction> actions = new ArrayList<>(status.actions());
        actions.set(
                action,
                actions.get(action)
                        .withPhase(Backup.COMPLETED)
                        .withFailureReason(null)
                        .withCompletionTimestamp(now)
                        .withTotalSize(totalSize)
                        .withTimeRange(timeRange));
        List<BigDecimal> sizes = actions.stream()
                .flatMap(done -> Claims.bytes(done.totalSize()).stream())
                .toList();
        List<BackupStatus.TimeRange> ranges = actions.stream()
                .map(BackupAction::timeRange)
                .filter(Objects::nonNull)
                .toList();
        return status.withActions(actions)
                .withExtras(
                        Stream.concat(status.extras().stream(), extras.stream()).toList())
                .withTotalSize(sizes.stream()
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
                                                .min(Instant::compareTo)
                                                .orElse(null),
                                        ranges.stream()
                                                .map(BackupStatus.TimeRange::end)
                                                .filter(Objects::nonNull)
                                                .max(Instant::compareTo)
                                                .orElse(null),
                                        ranges.get(0).timeZone()));
    }
}
