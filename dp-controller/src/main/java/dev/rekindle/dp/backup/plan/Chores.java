package dev.rekindle.dp.backup.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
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

/**
 * The Jobs that run datasafed alone. Beside each Backup's folder lies a file with its UID: a Backup writes only into a
 * folder that is its own or empty, and deletes only one that is its own.
 */
public record Chores(BackupRepo repo, JobImages images) {
    /** No Backup's name ends like this. */
    private static final String PRELUDE = """
            set -eu
            export PATH="$PATH:$DP_DATASAFED_BIN_PATH" DATASAFED_BACKEND_BASE_PATH=/
            absent_or_fail() { grep -qi 'not found' /tmp/said || { cat /tmp/said >&2; exit 1; }; }
            owner() { datasafed pull "${FOLDER}_owner" - 2>/tmp/said || absent_or_fail; }
            """;

    private static final String CLAIM = """
            owner=`owner`
            [ "$owner" != "$OWNER" ] || exit 0
            files=`datasafed list "$FOLDER/" 2>/tmp/said || absent_or_fail`
            if [ -n "$files" ]; then
              echo "$FOLDER holds the files of an earlier Backup, which are left alone. Choose another name." >&2
              exit 1
            fi
            printf %s "$OWNER" | datasafed push - "${FOLDER}_owner"
            """;
    private static final String REMOVE = """
            owner=`owner`
            [ "$owner" = "$OWNER" ] || exit 0
            datasafed rm -r "$FOLDER" 2>/tmp/said || absent_or_fail
            datasafed rm "${FOLDER}_owner"
            """;
    private static final String CHECK = """
            printf %s "$OWNER" | datasafed push - "${FOLDER}_owner"
            [ "`owner`" = "$OWNER" ] || { echo 'What was written could not be read back.' >&2; exit 1; }
            datasafed rm "${FOLDER}_owner"
            [ -z "`owner`" ] || { echo 'What was deleted is still there.' >&2; exit 1; }
            """;
    private static final String RECORD = """
            for folder; do printf %s "$BACKUP" | datasafed push - "$folder/kubeblocks-backup.json"; done
            """;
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
                pod(own("delete", REMOVE, backup)),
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
                .build());
        stored.setSpec(backup.getSpec());
        stored.setStatus(
                Retention.ended(backup.status().withActions(List.of()), backup.getSpec(), Optional.empty(), now));
        Container container = own("record", RECORD, backup)
                .edit()
                .addAllToEnv(DataAccess.repositoryVariables(repo, backup.status(), images.datasafed()))
                .addToEnv(Environment.literal("BACKUP", Json.write(stored)))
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
