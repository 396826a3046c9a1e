package dev.rekindle.dp.importing.internal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Meta;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Sorts the files of a repository into Backups' folders, and says what each folder holds. */
public final class RepositoryInventory {

    /** No Kubernetes object is larger. */
    private static final long MAX_RECORD_BYTES = 2 << 20;

    private final ImportSettings settings;
    private final StoredFiles files;

    /** The Backup objects that exist for this repository, by their folders. */
    private final Map<String, Backup> existing;

    public RepositoryInventory(ImportSettings settings, StoredFiles files, List<Backup> backups) {
        this.settings = settings;
        this.files = files;
        this.existing = backups.stream()
                .filter(backup -> backup.status().path() != null
                        && Meta.name(settings.repo()).equals(backup.status().backupRepoName()))
                .collect(toMap(
                        backup ->
                                StoredFiles.join(requireNonNull(backup.status().path())),
                        backup -> backup,
                        (one, other) -> one));
    }

    private Stream<StoredFiles.File> newRecords() {
        return files.all().stream()
                .filter(file -> file.recordedFolder()
                        .filter(folder -> StoredFiles.upFrom(folder).noneMatch(existing::containsKey))
                        .isPresent());
    }

    private Optional<String> whyUnread(StoredFiles.File record) {
        if (record.encrypted() && settings.key().isEmpty()) {
            return Optional.of(
                    "is encrypted. Create a Secret with the pass phrase in the namespace, and name it with --passphrase-secret.");
        }
        return record.bytes() > MAX_RECORD_BYTES
                ? Optional.of("has %d bytes, which is more than any Backup object.".formatted(record.bytes()))
                : Optional.empty();
    }

    /** The files whose contents {@link #findings} needs: the stored objects and the owner files of folders that are not registered. */
    public List<String> filesToRead() {
        Stream<StoredFiles.File> owners = files.all().stream()
                .filter(file -> file.bytes() < 100
                        && file.ownedFolder()
                                .filter(folder -> !existing.containsKey(folder))
                                .isPresent());
        return Stream.concat(newRecords().filter(record -> whyUnread(record).isEmpty()), owners)
                .map(StoredFiles.File::path)
                .toList();
    }

    /**
     * Gives one finding for each folder, in order of the folders.
     *
     * @param lines the output of read-records.sh for each of {@link #filesToRead}
     * @param logFolders folders that the user has said to be logs
     * @param policyFolders the folders in which the namespace's policies store their Backups
     */
    public List<Finding> findings(Map<String, String> lines, Set<String> logFolders, Set<String> policyFolders) {
        Map<String, Finding> byFolder = new TreeMap<>();
        existing.forEach(
                (folder, backup) -> registered(folder, backup).ifPresent(finding -> byFolder.put(folder, finding)));
        Map<String, List<StoredRecord>> records = new HashMap<>();
        List<Finding> unreadable = new ArrayList<>();
        newRecords()
                .forEach(file -> parse(file, lines)
                        .match(
                                record -> records.computeIfAbsent(record.folder(), unused -> new ArrayList<>())
                                        .add(record),
                                problem -> unreadable.add(damaged(file, problem)),
                                problem -> unreadable.add(damaged(file, problem))));
        records.forEach((folder, own) -> byFolder.put(folder, new RecordedBackup(settings, files, own).judge()));
        unreadable.forEach(finding -> byFolder.putIfAbsent(finding.folder(), finding));
        undescribedFolders(byFolder.keySet(), logFolders, policyFolders)
                .forEach(folder -> byFolder.put(folder, undescribed(folder)));
        return List.copyOf(byFolder.values());
    }

    /** An imported log is read again, since an archiver in another cluster may still be moving both ends of its range. */
    private Optional<Finding> registered(String folder, Backup backup) {
        if (files.dataIn(folder).isEmpty()) {
            return Optional.empty();
        }
        boolean importedLog = Meta.annotation(backup, Labels.IMPORTED).isPresent()
                && Meta.hasLabel(backup, Labels.BACKUP_TYPE, BackupType.Continuous.name())
                && backup.inPhase(Backup.COMPLETED);
        return Optional.of(importedLog ? new Finding.Log(folder, backup) : new Finding.Registered(folder, backup));
    }

    private Verdict<StoredRecord> parse(StoredFiles.File file, Map<String, String> lines) {
        return whyUnread(file)
                .map(why -> StoredRecord.unusable(file, why))
                .orElseGet(() -> StoredRecord.parse(file, lines.getOrDefault(file.path(), "")));
    }

    private static Finding damaged(StoredFiles.File record, Problem problem) {
        return new Finding.Damaged(record.recordedFolder().orElseThrow(), problem.message());
    }

    private static Finding undescribed(String folder) {
        return StoredFiles.nameOf(folder).equals("kopia")
                ? new Finding.Damaged(
                        folder,
                        "The folder is a Kopia repository, which import cannot look into. Register its Backups by hand.")
                : new Finding.Undescribed(folder);
    }

    /** Such a folder is known by its owner file, or by lying where other Backups' folders lie. */
    private Set<String> undescribedFolders(Set<String> described, Set<String> logFolders, Set<String> policyFolders) {
        Set<String> parents = Stream.of(
                        described.stream().map(StoredFiles::parentOf), policyFolders.stream(), Stream.of(files.root()))
                .flatMap(some -> some)
                .collect(toSet());
        Predicate<String> named = folder ->
                logFolders.contains(folder) || files.ownerFileOf(folder).isPresent();
        return files.all().stream()
                .filter(file ->
                        file.ownedFolder().isEmpty() && file.recordedFolder().isEmpty())
                .map(file -> StoredFiles.parentOf(file.path()))
                .distinct()
                .filter(folder -> StoredFiles.upFrom(folder).noneMatch(described::contains))
                .flatMap(folder -> StoredFiles.upFrom(folder)
                        .filter(named)
                        .findFirst()
                        .or(() -> StoredFiles.upFrom(folder)
                                .filter(above -> parents.contains(StoredFiles.parentOf(above)))
                                .findFirst())
                        .stream())
                .collect(toSet());
    }

    /** Notes on a Backup that is to be registered who owns its folder, so that the Backup's owner can later have it deleted. */
    public void noteOwner(Backup backup, Map<String, String> lines) {
        files.ownerFileOf(requireNonNull(backup.status().path()))
                .map(file -> lines.getOrDefault(file.path(), ""))
                .filter(line -> line.matches("read [0-9a-f-]{36}"))
                .ifPresent(line ->
                        backup.getMetadata().getAnnotations().put(Labels.IMPORTED, line.substring("read ".length())));
    }
}
