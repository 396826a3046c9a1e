package dev.rekindle.dp.importing.internal;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupStatusBuilder;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.BackupJobs;
import dev.rekindle.dp.backup.plan.Copy;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.internal.JobTemplate;
import dev.rekindle.kube.model.internal.RunAs;
import dev.rekindle.kube.model.internal.ShellScript;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Builds the Jobs through whose Pods import reads a repository, and the commands that it runs in them. A stored Backup
 * object can hold credentials, so it is read by exec and never passes through a Pod's log.
 *
 * @param onRootOnlyClaim whether the repository is a claim that is not known to be open to other users
 */
public record ReaderJobs(ImportSettings settings, JobImages images, boolean onRootOnlyClaim) {

    /** If the command line is killed, its Pod ends after this long. */
    private static final Duration DEADLINE = Duration.ofHours(2);

    private static final ShellScript STAY_IDLE = ShellScript.load(ReaderJobs.class, "stay-idle.sh");
    private static final ShellScript LIST_FILES = ShellScript.load(ReaderJobs.class, "list-files.sh");
    private static final ShellScript READ_RECORDS = ShellScript.load(ReaderJobs.class, "read-records.sh");

    /** The Job with datasafed alone. The suffix makes its name unique. */
    public Job withDatasafed(String suffix) {
        BackupStatus encryption = BackupStatusBuilder.builder()
                .encryptionConfig(settings.key().orElse(null))
                .build();
        Container container = JobTemplate.container("read", images.datasafed(), STAY_IDLE.command())
                .withEnv(DataAccess.repositoryVariables(settings.repo(), encryption, images.datasafed()))
                .build();
        return build(
                new JobTemplate(container, images).repository(settings.repo()).runAs(user(false)), suffix);
    }

    /** The Job with the image and the variables of the log's backup script, for one copy. */
    public Verdict<Job> withActionSet(Backup log, ActionSet actionSet, Copy copy, String suffix) {
        return new BackupJobs(log, actionSet, settings.repo(), images, 0)
                .besideFiles(copy, STAY_IDLE.command())
                .map(template -> build(template.runAs(user(RunAs.needsRoot(actionSet))), suffix));
    }

    private RunAs user(boolean scriptNeedsRoot) {
        return scriptNeedsRoot || onRootOnlyClaim ? RunAs.ROOT : RunAs.NOBODY;
    }

    private Job build(JobTemplate template, String suffix) {
        // The Job has no owner, since the repository's controller deletes the Jobs of a BackupRepo that it does not
        // know.
        ObjectMeta metadata = new ObjectMetaBuilder()
                .withNamespace(settings.namespace())
                .withName("rekindle-import-" + suffix)
                .withLabels(Map.of(Labels.MANAGED_BY, "rekindle", Labels.JOB_ROLE, "Import"))
                .build();
        return template.readOnlyClaims()
                .jobDeadline(DEADLINE)
                .deletedOnceEnded()
                .build(metadata, 0);
    }

    public static List<String> listing(String root) {
        return List.of("sh", "-c", LIST_FILES.text(), "sh", root);
    }

    public static List<String> reading(List<String> files) {
        return Stream.concat(Stream.of("sh", "-c", READ_RECORDS.text(), "sh"), files.stream())
                .toList();
    }

    /** The command that prints a log's range, if its ActionSet has a script for that. */
    public static Optional<List<String>> readingRange(ActionSet actionSet) {
        return Meta.annotation(actionSet, Labels.READ_RANGE)
                .filter(script -> actionSet.backupSteps().backupData() != null)
                .map(script -> List.of("bash", "-euc", script));
    }
}
