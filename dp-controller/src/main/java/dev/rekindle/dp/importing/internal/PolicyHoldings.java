package dev.rekindle.dp.importing.internal;

import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.internal.RepositoryLook;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Meta;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What a repository holds of one policy. A file in the policy's folder counts as the policy's unless it is known to be
 * another's, so that a database never starts empty on top of data that merely cannot be read.
 *
 * @param backups the namespace's Backup objects
 */
public record PolicyHoldings(BackupPolicy policy, StoredFiles files, List<Finding> findings, List<Backup> backups) {
    private boolean isOwn(Backup backup) {
        return backup.getSpec().backupPolicyName().equals(Meta.name(policy));
    }

    /** The policy's Backups that can be registered, or are. */
    public List<Finding> usable() {
        return findings.stream()
                .filter(finding -> finding.backupIfAny().filter(this::isOwn).isPresent())
                .toList();
    }

    /** Judges the repository, once {@link #usable} has been registered. */
    public Verdict<RepositoryLook.Result> judge(boolean knowsRoles) {
        if (usable().isEmpty()) {
            return unexplainedFile()
                    .map(this::notEmpty)
                    .orElseGet(() -> Verdict.go(
                            hasBackupElsewhere()
                                    ? new RepositoryLook.Result.Registered(List.of())
                                    : new RepositoryLook.Result.Empty(knowsRoles)));
        }
        List<Finding> unusable = findings.stream()
                .filter(finding -> finding.backupIfAny().isEmpty() && inOwnFolder(finding.folder()))
                .toList();
        return Verdict.unless(
                damagedAndNewest(unusable).map(PolicyHoldings::wouldLoseData),
                new RepositoryLook.Result.Registered(unusable.stream()
                        .limit(3)
                        .map(finding ->
                                "Folder %s was not imported. %s".formatted(finding.folder(), whyUnusable(finding)))
                        .toList()));
    }

    /** Such a Backup was imported from another namespace's folder, or from another repository. */
    private boolean hasBackupElsewhere() {
        return backups.stream()
                .anyMatch(backup -> isOwn(backup)
                        && backup.inPhase(Backup.COMPLETED)
                        && !Meta.hasLabel(backup, Labels.BACKUP_TYPE, BackupType.Continuous.name()));
    }

    private boolean inOwnFolder(String path) {
        return path.startsWith(UndescribedLogs.folderOf(policy, files) + "/");
    }

    private Optional<StoredFiles.File> unexplainedFile() {
        Set<String> foreign = Stream.concat(
                        backups.stream(), findings.stream().flatMap(finding -> finding.backupIfAny().stream()))
                .filter(backup -> !isOwn(backup))
                .flatMap(backup -> Stream.ofNullable(backup.status().path()))
                .map(StoredFiles::join)
                .collect(toSet());
        return files.all().stream()
                .filter(file -> inOwnFolder(file.path()))
                .filter(file -> StoredFiles.upFrom(
                                file.recordedFolder().or(file::ownedFolder).orElse(file.path()))
                        .noneMatch(foreign::contains))
                .findFirst();
    }

    private Verdict<RepositoryLook.Result> notEmpty(StoredFiles.File file) {
        String why = findings.stream()
                .filter(finding -> file.path().startsWith(finding.folder()))
                .findFirst()
                .map(PolicyHoldings::whyUnusable)
                .orElse("");
        return Verdict.waitFor(
                Reason.RepositoryNotEmpty,
                "The repository holds no usable Backup of policy %s, but it holds %s, so the database does not start empty. Run rekindle import to see each folder, or give the policy a pathPrefix that is unused. %s"
                        .formatted(Meta.name(policy), file.path(), why)
                        .strip());
    }

    private Optional<Finding> damagedAndNewest(List<Finding> unusable) {
        Instant newestUsable =
                usable().stream().map(this::lastWritten).max(Instant::compareTo).orElseThrow();
        return unusable.stream()
                .filter(finding -> finding instanceof Finding.Damaged
                        && lastWritten(finding).isAfter(newestUsable))
                .findFirst();
    }

    private Instant lastWritten(Finding finding) {
        return files.dataIn(finding.folder()).stream()
                .map(StoredFiles.File::written)
                .max(Instant::compareTo)
                .orElse(Instant.MIN);
    }

    private static Problem wouldLoseData(Finding finding) {
        return Reason.BackupUnusable.because(
                "Folder %s is newer than every usable Backup of the policy, and cannot be imported. To restore older data all the same, name one of the imported Backups in the BackupSource. %s"
                        .formatted(finding.folder(), whyUnusable(finding)));
    }

    private static String whyUnusable(Finding finding) {
        return finding instanceof Finding.Damaged damaged
                ? damaged.reason()
                : "It has no stored Backup object, so it is an unfinished Backup or a log that only rekindle import --policy can describe.";
    }
}
