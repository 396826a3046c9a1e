package dev.rekindle.dp.importing.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;

/**
 * A Backup object that was read from the repository.
 *
 * @param folder the Backup's folder, by where the file lies. The object's own path is wrong once a bucket has been moved
 */
record StoredRecord(StoredFiles.File file, String folder, Backup backup) {

    /** Reads one line of the output of read-records.sh. A refusal's message says why the file is of no use. */
    static Verdict<StoredRecord> parse(StoredFiles.File file, String line) {
        if (!line.startsWith("read ")) {
            return unusable(
                    file,
                    "cannot be read: %s. Check the repository, and run the import again."
                            .formatted(Text.shorten(line.replaceFirst("^failed ", ""), 300)));
        }
        Optional<Backup> backup = decode(line.substring("read ".length()));
        if (backup.isEmpty()) {
            return unusable(
                    file,
                    "is not a Backup with a name, a policy, a method, a target and valid times. "
                            + (file.encrypted()
                                    ? "The pass phrase or the algorithm may be wrong. Give them with --passphrase-secret and --encryption-algorithm."
                                    : "Register the Backup by hand, with another Backup of its method as a model."));
        }
        return folderOf(file, backup.get())
                .map(folder -> Verdict.go(new StoredRecord(file, folder, backup.get())))
                .orElseGet(() -> unusable(
                        file,
                        "describes Backup %s, but does not lie in a folder of that Backup and its targets. Move the files back."
                                .formatted(backup.get().name())));
    }

    static Verdict<StoredRecord> unusable(StoredFiles.File file, String why) {
        return Verdict.refuse(Reason.BackupUnusable, "The file " + file.path() + " " + why);
    }

    /** The parser's message is not passed on, since it can quote a credential. */
    private static Optional<Backup> decode(String json) {
        try {
            return Optional.ofNullable(Json.read(json, Backup.class)).filter(StoredRecord::isComplete);
        } catch (JacksonException unreadable) {
            return Optional.empty();
        }
    }

    private static boolean isComplete(Backup backup) {
        return backup.getMetadata() != null
                && Names.isValid(requireNonNullElse(backup.name(), ""))
                && backup.getSpec() != null
                && backup.getSpec().backupPolicyName() != null
                && backup.getSpec().backupMethod() != null
                && backup.status().backupMethod() != null
                && hasStorableTimes(backup.status())
                && !backup.status().allTargets().isEmpty()
                && backup.status().allTargets().stream().allMatch(Objects::nonNull);
    }

    private static boolean hasStorableTimes(BackupStatus status) {
        BackupStatus.TimeRange range = status.timeRange();
        return RestoreTime.isStorable(status.startTimestamp(), status.completionTimestamp())
                && (range == null || RestoreTime.isStorable(range.start(), range.end()));
    }

    private static Optional<String> folderOf(StoredFiles.File file, Backup backup) {
        String described = file.recordedFolder().orElseThrow();
        return Stream.concat(copiesOf(backup).stream(), Stream.of(""))
                .filter(copy -> described.endsWith("/" + backup.name() + copy))
                .map(copy -> described.substring(0, described.length() - copy.length()))
                .findFirst();
    }

    /** The path of each copy within the Backup's folder. It is empty, or starts with a slash. */
    static List<String> copiesOf(Backup backup) {
        return backup.status().allTargets().stream()
                .flatMap(StoredRecord::copiesOf)
                .toList();
    }

    private static Stream<String> copiesOf(BackupTarget target) {
        String own = target.nameOrEmpty().isEmpty() ? "" : "/" + target.name();
        return target.holdsCopyPerPod()
                ? target.selectedTargetPods().stream().map(pod -> own + "/" + pod)
                : Stream.of(own);
    }
}
