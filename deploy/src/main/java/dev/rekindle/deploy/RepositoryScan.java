package dev.rekindle.deploy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.EncryptionConfig;
import dev.rekindle.dp.backup.plan.Copy;
import dev.rekindle.dp.importing.internal.Finding;
import dev.rekindle.dp.importing.internal.ImportSettings;
import dev.rekindle.dp.importing.internal.LogRanges;
import dev.rekindle.dp.importing.internal.ReaderJobs;
import dev.rekindle.dp.importing.internal.RepositoryInventory;
import dev.rekindle.dp.importing.internal.StoredFiles;
import dev.rekindle.dp.importing.internal.UndescribedLogs;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.connection.internal.PodExec;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Finds out what one namespace's folder in a repository holds. It changes nothing there.
 *
 * @param root that folder
 */
record RepositoryScan(ImportSession session, ImportSettings settings, String root) {

    /** The paths travel in the address of one request. */
    private static final int FILES_PER_COMMAND = 20;

    /** What the user has said about the logs that have no stored Backup object. */
    record LogHint(BackupPolicy policy, BackupMethod method, Set<String> folders) {}

    /** The files, and a finding for each folder. None is a {@link Finding.Log}, since their ranges have been read. */
    record Contents(StoredFiles files, List<Finding> findings) {}

    Contents contents(List<BackupPolicy> policies, Optional<LogHint> hint) {
        requireKey();
        StoredFiles files;
        RepositoryInventory inventory;
        Map<String, String> lines;
        try (ReaderPod pod = new ReaderPod(session, jobs().withDatasafed(ImportSession.uniqueSuffix()))) {
            files = new StoredFiles(root, outputOf(pod.run(ReaderJobs.listing(root))));
            inventory = new RepositoryInventory(settings, files, session.list(Kind.BACKUP));
            lines = read(pod, inventory.filesToRead());
        }
        Set<String> policyFolders = policies.stream()
                .map(policy -> UndescribedLogs.folderOf(policy, files))
                .collect(toSet());
        List<Finding> found =
                inventory.findings(lines, hint.map(LogHint::folders).orElse(Set.of()), policyFolders).stream()
                        .map(finding -> withRange(files, finding))
                        .toList();
        Map<String, Finding> byFolder = new TreeMap<>();
        Stream.concat(found.stream(), hint.stream().flatMap(given -> describeLogs(files, found, given)))
                .forEach(finding -> byFolder.put(finding.folder(), finding));
        byFolder.values().stream()
                .filter(Finding.Whole.class::isInstance)
                .forEach(whole -> inventory.noteOwner(((Finding.Whole) whole).backup(), lines));
        return new Contents(files, List.copyOf(byFolder.values()));
    }

    private ReaderJobs jobs() {
        BackupRepo repo = settings.repo();
        boolean onRootOnlyClaim = repo.mounted()
                && !session.get(Kind.CLAIM, repo.accessName())
                        .flatMap(claim -> Meta.annotation(claim, Labels.NON_ROOT))
                        .equals(Optional.of("true"));
        return new ReaderJobs(settings, session.images(), onRootOnlyClaim);
    }

    /** Without this check, the Pod would wait for the Secret until the timeout. */
    private void requireKey() {
        settings.key()
                .map(EncryptionConfig::passPhraseSecretKeyRef)
                .filter(entry -> session.get(Kind.SECRET, entry.getName())
                        .filter(secret -> secret.getData().containsKey(entry.getKey()))
                        .isEmpty())
                .ifPresent(entry -> {
                    throw new StartException(
                            "Namespace %s has no Secret %s with key %s. Create it with the pass phrase of the Backups."
                                    .formatted(session.namespace(), entry.getName(), entry.getKey()));
                });
    }

    private String outputOf(PodExec.Result result) {
        if (!result.succeeded()) {
            throw new StartException(
                    "Cannot read %s in BackupRepo %s. Check its bucket and its pathPrefix. datasafed said: %s"
                            .formatted(root, Meta.name(settings.repo()), lastWords(result)));
        }
        return result.out();
    }

    private static String lastWords(PodExec.Result result) {
        return Text.oneLine(Text.tail(result.err().strip(), 500));
    }

    private Map<String, String> read(ReaderPod pod, List<String> paths) {
        Map<String, String> lines = new HashMap<>();
        for (int first = 0; first < paths.size(); first += FILES_PER_COMMAND) {
            List<String> batch = paths.subList(first, Math.min(paths.size(), first + FILES_PER_COMMAND));
            Iterator<String> answers =
                    outputOf(pod.run(ReaderJobs.reading(batch))).lines().iterator();
            batch.forEach(path -> lines.put(path, answers.hasNext() ? answers.next() : ""));
            if (first > 0 && first % (10 * FILES_PER_COMMAND) == 0) {
                session.progress().line(0, "Read %d of %d files.".formatted(first, paths.size()));
            }
        }
        return lines;
    }

    private Stream<Finding> describeLogs(StoredFiles files, List<Finding> found, LogHint hint) {
        List<String> undescribed = found.stream()
                .filter(Finding.Undescribed.class::isInstance)
                .map(Finding::folder)
                .toList();
        UndescribedLogs logs = new UndescribedLogs(
                settings,
                files,
                hint.policy(),
                hint.method(),
                found.stream()
                        .flatMap(finding -> finding.backupIfAny().stream())
                        .toList(),
                session.list(Kind.BACKUP_SCHEDULE));
        Function<String, Finding> imported = folder -> withRange(files, logs.describe(folder));
        if (!hint.folders().isEmpty()) {
            return hint.folders().stream()
                    .filter(folder -> undescribed.contains(folder)
                            || found.stream()
                                    .noneMatch(finding -> finding.folder().equals(folder)))
                    .map(imported);
        }
        List<String> named = logs.namedForThePolicy(undescribed);
        return named.isEmpty()
                ? onlyRecognisedLog(logs.possible(undescribed), hint, imported)
                : named.stream().map(imported);
    }

    /** Where no name says which folder is the log, the ActionSet's script must recognise exactly one. */
    private Stream<Finding> onlyRecognisedLog(List<String> possible, LogHint hint, Function<String, Finding> imported) {
        if (actionSetOf(hint.method()).flatMap(ReaderJobs::readingRange).isEmpty()) {
            return Stream.of();
        }
        List<Finding> tried = possible.stream().map(imported).toList();
        return tried.stream().filter(Finding.Whole.class::isInstance).count() > 1 ? Stream.of() : tried.stream();
    }

    private Optional<ActionSet> actionSetOf(BackupMethod method) {
        return session.get(Kind.ACTION_SET, requireNonNullElse(method.actionSetName(), ""));
    }

    private Finding withRange(StoredFiles files, Finding finding) {
        if (!(finding instanceof Finding.Log log)) {
            return finding;
        }
        LogRanges ranges = new LogRanges(files, log.backup());
        BackupMethod method = requireNonNull(log.backup().status().backupMethod());
        return ranges.missingFiles()
                .map(ranges::damaged)
                .orElseGet(() -> actionSetOf(method)
                        .map(actionSet -> readRange(ranges, actionSet))
                        .orElseGet(() ->
                                ranges.damaged("The log's ActionSet %s is not installed. Install it, and import again."
                                        .formatted(method.actionSetName()))));
    }

    /** A Pod that cannot start, or a script that fails, costs only this log. */
    private Finding readRange(LogRanges ranges, ActionSet actionSet) {
        Optional<List<String>> command = ReaderJobs.readingRange(actionSet);
        try {
            return command.isEmpty()
                    ? ranges.estimated()
                    : ranges.reported(ranges.copies().stream()
                            .map(copy -> runBeside(ranges.log(), actionSet, copy, command.get()))
                            .toList());
        } catch (StartException failure) {
            return ranges.damaged("The log's time range cannot be read. " + failure.getMessage());
        }
    }

    private String runBeside(Backup log, ActionSet actionSet, Copy copy, List<String> command) {
        Job job = session.until(() -> jobs().withActionSet(log, actionSet, copy, ImportSession.uniqueSuffix()));
        try (ReaderPod pod = new ReaderPod(session, job)) {
            PodExec.Result result = pod.run(command);
            if (!result.succeeded()) {
                throw new StartException(lastWords(result));
            }
            return result.out();
        }
    }
}
