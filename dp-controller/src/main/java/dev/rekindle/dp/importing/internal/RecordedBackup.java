package dev.rekindle.dp.importing.internal;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Judges one Backup's folder by the copies of its object that lie in it. KubeBlocks stores that object with each target
 * as soon as the target's script has ended, so one copy does not show that the Backup completed.
 */
record RecordedBackup(ImportSettings settings, StoredFiles files, List<StoredRecord> records) {

    Finding judge() {
        StoredRecord newest = records.stream()
                .max(comparing(record -> record.file().written()))
                .orElseThrow();
        String folder = newest.folder();
        Backup backup =
                settings.registered(newest.backup(), folder, newest.file().encrypted());
        if (Meta.hasLabel(backup, Labels.BACKUP_TYPE, BackupType.Continuous.name())) {
            return new Finding.Log(folder, backup);
        }
        Optional<String> damage = failed().or(() -> mixed(newest))
                .or(() -> unfinishedCopies(folder, backup))
                .or(() -> lostFiles(folder, backup));
        if (damage.isPresent()) {
            return new Finding.Damaged(folder, damage.get());
        }
        backup.setStatus(withTimes(backup.status(), newest.file().written()));
        return new Finding.Whole(folder, backup);
    }

    private Optional<String> failed() {
        return records.stream()
                .map(StoredRecord::backup)
                .filter(stored -> stored.inPhase(Backup.FAILED) || stored.inPhase(Backup.DELETING))
                .findFirst()
                .map(stored -> "Backup %s was %s when its object was stored. Use another Backup."
                        .formatted(stored.name(), stored.status().phase()));
    }

    /** KubeBlocks lets a later Backup of the same name write into the same folder. */
    private Optional<String> mixed(StoredRecord newest) {
        return records.stream()
                .filter(record -> !Objects.equals(Meta.uid(record.backup()), Meta.uid(newest.backup())))
                .findFirst()
                .map(older ->
                        "The folder holds parts of two Backups of the same name. %s is of the earlier one. Use another Backup."
                                .formatted(older.file().path()));
    }

    private Optional<String> unfinishedCopies(String folder, Backup backup) {
        Set<String> finished = records.stream()
                .map(record -> record.file().recordedFolder().orElseThrow())
                .collect(toSet());
        List<String> unfinished = StoredRecord.copiesOf(backup).stream()
                .map(copy -> folder + copy)
                .filter(copy -> !finished.contains(copy))
                .toList();
        return unfinished.isEmpty()
                ? Optional.empty()
                : Optional.of(
                        "Backup %s is unfinished or damaged, since there is no readable kubeblocks-backup.json in %s. If it is still running, import again once it has completed."
                                .formatted(backup.name(), Text.list(unfinished)));
    }

    /** Only a size in plain bytes is taken to be exact. */
    private Optional<String> lostFiles(String folder, Backup backup) {
        String reported = requireNonNullElse(backup.status().totalSize(), "");
        long stored = files.bytesIn(folder);
        Optional<String> loss = StoredRecord.copiesOf(backup).stream()
                .map(copy -> folder + copy)
                .filter(copy -> files.dataIn(copy).isEmpty())
                .findFirst()
                .map(copy -> copy + " holds no data")
                .or(() -> Optional.of(reported)
                        .filter(size -> size.matches("\\d{1,18}") && stored < Long.parseLong(size))
                        .map(size -> "its script reported %s bytes, and its folder holds %d".formatted(size, stored)));
        return loss.filter(any -> !settings.ignoreSizes())
                .map(found ->
                        "Backup %s has lost files: %s. If its ActionSet stores its data elsewhere, import with --ignore-sizes."
                                .formatted(backup.name(), found));
    }

    /** Each copy has its own target's range. KubeBlocks has no end on record yet, so that is the range's, or else the file's time. */
    private BackupStatus withTimes(BackupStatus status, Instant written) {
        List<BackupStatus.TimeRange> ranges = records.stream()
                .flatMap(record -> Stream.ofNullable(record.backup().status().timeRange()))
                .toList();
        Optional<Instant> start = ranges.stream()
                .flatMap(range -> Stream.ofNullable(range.start()))
                .min(Instant::compareTo);
        Optional<Instant> end =
                ranges.stream().flatMap(range -> Stream.ofNullable(range.end())).max(Instant::compareTo);
        return status.withTimeRange(
                        ranges.isEmpty()
                                ? null
                                : new BackupStatus.TimeRange(
                                        start.orElse(null),
                                        end.orElse(null),
                                        ranges.get(0).timeZone()))
                .withCompletionTimestamp(requireNonNullElse(status.completionTimestamp(), end.orElse(written)));
    }
}
