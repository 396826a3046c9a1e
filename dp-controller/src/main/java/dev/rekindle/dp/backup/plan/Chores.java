package dev.rekindle.dp.backup.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupStatusBuilder;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.internal.DatabaseTraits;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.internal.JobTemplate;
import dev.rekindle.kube.model.internal.ShellScript;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Builds the Jobs that work on a repository with datasafed alone, without an ActionSet: the repository check, and the
 * Jobs that record and delete a Backup.
 *
 * <p>Beside each Backup's folder lies an owner file with the Backup's UID. A Backup writes only into a folder that it
 * owns or that is empty, and deletes only a folder that it owns.
 *
 * @param database the tolerations of these Jobs, and the user that owns the files in a mounted repository
 */
public record Chores(BackupRepo repo, JobImages images, DatabaseTraits database) {
    /** The variables whose values are not masked in the log of a failed Job. */
    public static final Set<String> SHOWN = Set.of("FOLDER", "OWNER");

    private static final ShellScript CHECK_REPOSITORY = ShellScript.load(Chores.class, "check-repository.sh");
    private static final ShellScript CLAIM_FOLDER = ShellScript.load(Chores.class, "claim-folder.sh");
    private static final ShellScript OPEN_FOLDERS = ShellScript.load(Chores.class, "open-folders.sh");
    private static final ShellScript DELETE_FOLDER = ShellScript.load(Chores.class, "delete-folder.sh");
    private static final ShellScript RECORD_BACKUP = ShellScript.load(Chores.class, "record-backup.sh");

    private static final ShellScript RECORD_LOG = ShellScript.load(Chores.class, "record-log.sh");
    private static final String CLAIM_FOLDER_CONTAINER = "dp-claim-folder";
    private static final Duration CHECK_DEADLINE = Duration.ofMinutes(15);

    /** The exit code of check-repository.sh for a user who may not write to a mounted repository. */
    private static final int CANNOT_WRITE = 77;

    private static final int CHECK_RETRIES = 0;
    private static final int DELETE_RETRIES = 1;
    private static final int RECORD_RETRIES = 2;

    /** As much text as fits in a variable. Linux allows 128 KiB, and a character takes up to four bytes. */
    private static final Pattern VARIABLE_SIZED = Pattern.compile(".{1,30000}", Pattern.DOTALL);

    private static final BackupStatus UNENCRYPTED =
            BackupStatusBuilder.builder().build();

    public Chores(BackupRepo repo, JobImages images) {
        this(repo, images, DatabaseTraits.UNKNOWN);
    }

    /** The Jobs for one Backup. On a claim they need root if the ActionSet's scripts did, or if the ActionSet is gone. */
    public static Verdict<Chores> of(Backup backup, Optional<ActionSet> actionSet, BackupRepo repo, JobImages images) {
        return DatabaseTraits.recordedOn(backup)
                .map(traits -> new Chores(repo, images, repo.mounted() ? traits.forScriptsOf(actionSet) : traits));
    }

    /** The Job that checks the repository by writing, reading and deleting one file. */
    public Job check(String namespace, String name) {
        String folder = ("/" + requireNonNullElse(repo.getSpec().pathPrefix(), "") + "/" + name).replaceAll("/+", "/");
        ObjectMeta metadata = metadata(repo, name);
        metadata.setNamespace(namespace);
        return template(container("check", CHECK_REPOSITORY, folder, name))
                .jobDeadline(CHECK_DEADLINE)
                .failOnExitCode(CANNOT_WRITE)
                .safeToRepeat()
                .build(metadata, CHECK_RETRIES);
    }

    /** The init container that makes the Backup its folder's owner. The script's container must have the repository mounted. */
    Container claimFolderContainer(Backup backup, Container script) {
        return container(CLAIM_FOLDER_CONTAINER, CLAIM_FOLDER, backup)
                .withVolumeMounts(script.getVolumeMounts())
                .withResources(script.getResources())
                .build();
    }

    /** Lets other users write to the folders that {@link #claimFolderContainer} creates on a claim. */
    JobTemplate withOpenFolders(JobTemplate template) {
        return repo.mounted()
                ? template.initCommand(
                        CLAIM_FOLDER_CONTAINER,
                        OPEN_FOLDERS.followedBy(CLAIM_FOLDER).commandWithArguments())
                : template;
    }

    /** The Job that deletes the Backup's folder. */
    public Job removing(Backup backup) {
        String name = Names.fit(Names.uid8(backup) + "-delete-" + backup.name());
        EnvVar stored = Environment.literal("STORED", Boolean.toString(BackupJobs.hasStored(backup)));
        // The folder of an imported Backup belongs to the Backup that wrote it.
        ContainerBuilder container = container(
                        "delete",
                        DELETE_FOLDER,
                        requireNonNull(backup.status().path()),
                        Meta.annotation(backup, Labels.IMPORTED).orElse(Meta.uid(backup)))
                .addToEnv(stored);
        if (Meta.hasLabel(backup, Labels.BACKUP_TYPE, BackupType.Continuous.name())) {
            container.addToEnv(Environment.literal(
                    "RECORD",
                    backup.status().path() + "_backup.json"
                            + (backup.status().encryptionConfig() == null ? "" : ".enc")));
        }
        return template(container).build(metadata(backup, name), DELETE_RETRIES);
    }

    /** The Job that stores the Backup object beside its data, so that it can be registered again from the repository alone. */
    public Job recording(Backup backup, Task task, Instant now) {

        List<String> folders = Copy.of(backup.status().allTargets()).stream()
                .map(copy -> Jobs.literal(copy.path(backup)))
                .toList();
        ContainerBuilder container = recorder("record", RECORD_BACKUP, backup, asCompleted(backup, now))
                .withArgs(folders);
        return template(container).held().build(metadata(backup, task.jobName(backup)), RECORD_RETRIES);
    }

    /** The init container that stores a Continuous Backup's object. Its time range is left out, since only the files can tell that. */
    Container recordLogContainer(Backup log, Container script) {
        BackupStatus status = log.status()
                .withActions(List.of())
                .withTimeRange(null)
                .withTotalSize(null)
                .withFailureReason(null);
        return recorder("dp-record", RECORD_LOG, log, asRecord(log, status))
                .withVolumeMounts(script.getVolumeMounts())
                .withResources(script.getResources())
                .build();
    }

    private ContainerBuilder recorder(String name, ShellScript script, Backup backup, Backup record) {
        List<EnvVar> parts = splitIntoVariables(Json.write(record));
        String references =
                parts.stream().map(part -> "\"$" + part.getName() + "\"").collect(joining(" "));
        return container(name, script.fill(Map.of("JSON_PARTS", references)), backup)
                // Unlike the owner file, the record is encrypted if the Backup is.
                .addAllToEnv(DataAccess.repositoryVariables(repo, backup.status(), images.datasafed()))
                .addAllToEnv(parts);
    }

    /** The Backup as it will be once it is Completed. */
    private static Backup asCompleted(Backup backup, Instant now) {
        return asRecord(
                backup,
                Retention.ended(backup.status().withActions(List.of()), backup.getSpec(), Optional.empty(), now));
    }

    private static Backup asRecord(Backup backup, BackupStatus status) {
        Backup record = new Backup();
        record.setMetadata(new ObjectMetaBuilder()
                .withName(backup.name())
                .withNamespace(backup.getMetadata().getNamespace())
                .withLabels(backup.getMetadata().getLabels())
                .withAnnotations(backup.getMetadata().getAnnotations())
                // The record lies beside the files, so it needs no address of the store, which may have changed by
                // then.
                .removeFromAnnotations(Labels.STORED_AT)
                .build());
        record.setSpec(backup.getSpec());
        record.setStatus(status);
        return record;
    }

    private static List<EnvVar> splitIntoVariables(String json) {
        List<String> parts =
                VARIABLE_SIZED.matcher(json).results().map(MatchResult::group).toList();
        return IntStream.range(0, parts.size())
                .mapToObj(index -> Environment.literal(index == 0 ? "BACKUP" : "BACKUP_" + index, parts.get(index)))
                .toList();
    }

    private ContainerBuilder container(String name, ShellScript script, Backup backup) {
        return container(name, script, requireNonNull(backup.status().path()), Meta.uid(backup));
    }

    private ContainerBuilder container(String name, ShellScript script, String folder, String owner) {
        return JobTemplate.container(name, images.datasafed(), script.commandWithArguments())
                .withEnv(Environment.literal("FOLDER", folder), Environment.literal("OWNER", owner))
                .addAllToEnv(DataAccess.repositoryVariables(repo, UNENCRYPTED, images.datasafed()));
    }

    private JobTemplate template(ContainerBuilder container) {
        return new JobTemplate(container.build(), images)
                .repository(repo)
                .tolerations(database.tolerations())
                .runAs(repo.mounted() ? database.user() : database.user().orNobody());
    }

    private static ObjectMeta metadata(HasMetadata owner, String name) {
        return Meta.childOf(owner, name, BackupJobs.labels(owner, "Repository"));
    }
}
