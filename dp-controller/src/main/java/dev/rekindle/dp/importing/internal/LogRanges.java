package dev.rekindle.dp.importing.internal;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupActionBuilder;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.dp.backup.plan.Copy;
import dev.rekindle.dp.backup.plan.ScriptReport;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Gives an imported log the time range that its files hold now. */
public record LogRanges(StoredFiles files, Backup log) {

    /** The log's copies. A target whose Pod is not known has one copy all the same. */
    public List<Copy> copies() {
        return Copy.of(log.status().allTargets().stream()
                .map(target -> target.holdsCopyPerPod()
                        ? target
                        : target.withSelectedTargetPods(List.of(
                                target.selectedTargetPods().stream().findFirst().orElse(""))))
                .toList());
    }

    /** Says why the log cannot be imported, if a copy has no files. */
    public Optional<String> missingFiles() {
        return copies().isEmpty()
                ? Optional.of("The folder holds no copy of any Pod.")
                : copies().stream()
                        .map(copy -> copy.path(log))
                        .filter(folder -> files.dataIn(folder).isEmpty())
                        .findFirst()
                        .map(
                                folder -> folder
                                        + " holds no files. Check that the policy has the targets that it had when the log was written.");
    }

    /** Takes the range from what the ActionSet's script has printed for each copy. */
    public Finding reported(List<String> outputs) {
        List<ScriptReport> reports = outputs.stream()
                .flatMap(output -> ScriptReport.parse(output).stream())
                .toList();
        return reports.size() < outputs.size()
                ? damaged("The script in the ActionSet's annotation %s did not print a JSON report. Correct the script."
                        .formatted(Labels.READ_RANGE))
                : withRange(reports, false);
    }

    /** Without such a script, only the files' times are known. A file is written after the commits in it, so the end may be too late. */
    public Finding estimated() {
        return withRange(copies().stream().map(this::estimate).toList(), true);
    }

    private ScriptReport estimate(Copy copy) {
        List<Instant> times = files.dataIn(copy.path(log)).stream()
                .map(StoredFiles.File::written)
                .sorted()
                .toList();
        return new ScriptReport(
                null, new BackupStatus.TimeRange(times.get(0), times.get(times.size() - 1), null), List.of());
    }

    private Finding withRange(List<ScriptReport> reports, boolean estimated) {
        List<BackupAction> actions = reports.stream()
                .map(report -> report.into(BackupActionBuilder.builder().build()))
                .toList();
        BackupStatus.TimeRange range =
                ScriptReport.overlapped(log.status().withActions(actions)).timeRange();
        if (range == null
                || range.start() == null
                || range.end() == null
                || range.end().isBefore(range.start())) {
            return damaged("No moment is covered by every copy of the log.");
        }
        Backup ranged = new Backup();
        ObjectMetaBuilder metadata = log.getMetadata().edit().removeFromAnnotations(Labels.ESTIMATED_RANGE);
        ranged.setMetadata((estimated ? metadata.addToAnnotations(Labels.ESTIMATED_RANGE, "true") : metadata).build());
        ranged.setSpec(log.getSpec());
        ranged.setStatus(log.status()
                .withTimeRange(range)
                .withCompletionTimestamp(range.end())
                .withTotalSize(Long.toString(files.bytesIn(folder())))
                .withExtras(reports.stream()
                        .flatMap(report -> report.extras().stream())
                        .toList()));
        return new Finding.Whole(folder(), ranged);
    }

    private String folder() {
        return requireNonNull(log.status().path());
    }

    public Finding damaged(String why) {
        return new Finding.Damaged(folder(), why);
    }
}
