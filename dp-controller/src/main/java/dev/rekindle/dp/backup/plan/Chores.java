package dev.rekindle.dp.backup.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupStatusBuilder;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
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
 * The Jobs that run datasafed alone. Beside each Backup's folder lies a file with its UID: a Backup writes only into a
 * folder that is its own or empty, and deletes only one that is its own.
 */
public record Chores(BackupRepo repo, JobImages images) {
    /** No Backup's name ends like this. */
    private static final String PRELUDE = """
            set -eu
            export PATH="$PATH:$DP_DATASAFED_BIN_PATH" DATASAFED_BACKEND_BASE_PATH=/
            fail() { echo "$1" >&2; exit 1; }
            said() { grep -qiE "$1" /tmp/said || { cat /tmp/said >&2; exit 1; }; }
            # A bucket lists a folder that it lacks as empty. Its "not found" is a 404, from a missing bucket or a proxy.
            files() {
              if datasafed list "$FOLDER/" 2>/tmp/said; then return; fi
              said 'directory not found'
              [ -n "${DATASAFED_LOCAL_BACKEND_PATH:-}" ] ||
                fail "The store answered 404 when asked to list $FOLDER. Check the BackupRepo's bucket and endpoint, and any proxy."
            }
            owner() { datasafed pull "${FOLDER}_owner" - 2>/tmp/said || said '(object|directory) not found'; }
            """;

    private static final String CLAIM = """
            owner=`owner`
            [ "$owner" != "$OWNER" ] || exit 0
            files=`files`
            if [ -n "$files" ]; then
              echo "$FOLDER holds the files of an earlier Backup, which are left alone. Choose another name." >&2
              exit 1
            fi
            printf %s "$OWNER" | datasafed push - "${FOLDER}_owner"
            """;
    private static final String REMOVE = """
            owner=`owner`
            files=`files`
            if [ "$owner" != "$OWNER" ]; then
              [ -z "$files" ] || [ "$STORED" = false ] || fail "$FOLDER holds files, but ${FOLDER}_owner does not name this Backup, so they are left alone."
              exit 0
            fi
            datasafed rm -r "$FOLDER" 2>/tmp/said || said 'directory not found|no such file or directory'
            files=`files`
            [ -z "$files" ] || fail "$FOLDER still holds files after they were deleted."
            datasafed rm "${FOLDER}_owner"
            """;
    private static final String CHECK = """
            printf %s "$OWNER" | datasafed push - "${FOLDER}_owner"
            [ "`owner`" = "$OWNER" ] || { echo 'What was written could not be read back.' >&2; exit 1; }
            datasafed rm "${FOLDER}_owner"
            owner=`owner`
            [ -z "$owner" ] || { echo 'What was deleted is still there.' >&2; exit 1; }
            """;
    private static final String RECORD = """
            for folder; do printf %%s %s | datasafed push - "$folder/kubeblocks-backup.json"; done
            """;
    /** Linux starts no program with a variable of over 128 KiB, and a character takes up to four bytes. */
    private static final Pattern VARIABLE_SIZED = Pattern.compile(".{1,30000}", Pattern.DOTALL);

    private static final BackupStatus UNENCRYPTED =
            BackupStatusBuilder.builder().build();
    public static final Set<String> SHOWN = Set.of("FOLDER", "OWNER");

    /** Writes, reads and deletes one file. */
    public Job check(String namespace, String name) {
        String folder = "/" + requireNonNullElse(repo.getSpec().pathPrefix(), "") + "/" + name;
        Job job = job(repo, name, pod(container("check", CHECK, folder.replaceAll("/+", "/"), name)), 0);
        job.getMetadata().setNamespace(namespace);
        job.getSpec().setActiveDeadlineSeconds(Duration.ofMinutes(15).toSeconds());
        return job;
    }

    /** An init container for a Pod whose first container has the repository attached. */
    Container claiming(Backup backup, PodSpec pod) {
        Container script = pod.getContainers().get(0);
        return own("dp-claim-folder", CLAIM, backup)
                .edit()
                .withVolumeMounts(script.getVolumeMounts())
                .withResources(script.getResources())
                .build();
    }

    public Job removing(Backup backup) {
        return job(
                backup,
                Names.fit(Names.uid8(backup) + "-delete-" + backup.name()),
                pod(own("delete", REMOVE, backup)
                        .edit()
                        .addToEnv(Environment.literal("STORED", Boolean.toString(BackupJobs.hasStored(backup))))
                        .build()),
                1);
    }

    /** Stores the Backup as it will be once it is Completed, so that it can be registered again from the repository alone. */
    public Job recording(Backup backup, Task task, Instant now) {
        Backup stored = new Backup();
        stored.setMetadata(new ObjectMetaBuilder()
                .withName(backup.name())
                .withNamespace(backup.getMetadata().getNamespace())
                .withLabels(backup.getMetadata().getLabels())
                .withAnnotations(backup.getMetadata().getAnnotations())
                // Whoever finds the record has found the files, by whatever name the store then goes.
                .removeFromAnnotations(Labels.STORED_AT)
                .build());
        stored.setSpec(backup.getSpec());
        stored.setStatus(
                Retention.ended(backup.status().withActions(List.of()), backup.getSpec(), Optional.empty(), now));
        List<String> parts = VARIABLE_SIZED
                .matcher(Json.write(stored))
                .results()
                .map(MatchResult::group)
                .toList();
        List<EnvVar> variables = IntStream.range(0, parts.size())
                .mapToObj(index -> Environment.literal(index == 0 ? "BACKUP" : "BACKUP_" + index, parts.get(index)))
                .toList();
        Container container = own(
                        "record",
                        RECORD.formatted(variables.stream()
                                .map(part -> "\"$" + part.getName() + "\"")
                                .collect(joining(" "))),
                        backup)
                .edit()
                .addAllToEnv(DataAccess.repositoryVariables(repo, backup.status(), images.datasafed()))
                .addAllToEnv(variables)
                .withArgs(Copy.of(backup.status().allTargets()).stream()
                        .map(copy -> Jobs.literal(copy.path(backup)))
                        .toList())
                .build();
        return job(backup, task.jobName(backup), pod(container), 2);
    }

    private Container own(String name, String script, Backup backup) {
        return container(name, script, requireNonNull(backup.status().path()), Meta.uid(backup));
    }

    private Container container(String name, String script, String folder, String owner) {
        return new ContainerBuilder()
                .withName(name)
                .withImage(images.datasafed())
                .withImagePullPolicy("IfNotPresent")
                .withCommand("/bin/sh", "-c", Jobs.literal(PRELUDE + script), "rekindle")
                .withEnv(Environment.literal("FOLDER", folder), Environment.literal("OWNER", owner))
                .addAllToEnv(DataAccess.repositoryVariables(repo, UNENCRYPTED, images.datasafed()))
                .build();
    }

    private PodSpec pod(Container container) {
        PodSpec pod = new PodSpecBuilder().withContainers(container).build();
        DataAccess.attachRepository(pod, repo, images.datasafed());
        return pod;
    }

    private Job job(HasMetadata owner, String name, PodSpec pod, int retries) {
        return images.applyTo(Jobs.running(
                pod, Meta.childOf(owner, name, BackupJobs.labels(owner, "Repository")), Map.of(), retries));
    }
}
