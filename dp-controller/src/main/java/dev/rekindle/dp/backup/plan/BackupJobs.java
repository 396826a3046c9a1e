package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.dp.backup.plan.internal.DatabaseTraits;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.Execs;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.internal.JobTemplate;
import dev.rekindle.kube.model.internal.RunAs;
import dev.rekindle.kube.model.internal.ShellScript;
import dev.rekindle.kube.model.internal.Volumes;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvFromSource;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Builds the Jobs that run a Backup's ActionSet. */
public record BackupJobs(Backup backup, ActionSet actionSet, BackupRepo repo, JobImages images, int retries) {
    /** The archiver's sidecar, whose log holds the archiver's reports. */
    public static final String PROGRESS_CONTAINER = "progress";
    /** The variables whose values are not masked in the log of a failed Job. */
    public static final Set<String> SHOWN = Set.of(
            "DP_BACKUP_NAME",
            "DP_BACKUP_BASE_PATH",
            "DP_TARGET_POD_NAME",
            "DP_DB_HOST",
            "DP_DB_PORT",
            "KB_NAMESPACE",
            "FOLDER");

    private static final String SCRIPT_ROLE = "Backup";
    private static final String REPORT_VOLUME = "dp-manager";
    private static final String REPORT_DIRECTORY = "/dp-manager";
    private static final ShellScript PUBLISH_BACKUP_INFO = reportingScript("publish-backup-info.sh");
    private static final ShellScript REPORT_PROGRESS = reportingScript("report-progress.sh");

    private static ShellScript reportingScript(String name) {
        return ShellScript.load(BackupJobs.class, name).fill(Map.of("INFO_FILE", BackupEnvironment.INFO_FILE));
    }

    static Map<String, String> labels(HasMetadata owner, String role) {
        return Map.of(Labels.MANAGED_BY, "rekindle", Labels.BACKUP_UID, Meta.uid(owner), Labels.JOB_ROLE, role);
    }

    /** The Job of a preBackup, backupData or postBackup step. It is held until it is released. */
    public Verdict<Job> of(Task task, Pod target) {
        ActionSet.ExecStep exec = task.step().exec();
        if (exec != null) {
            return Execs.command(exec, target, List.of()).map(command -> execJob(task, exec, command, target));
        }
        return scriptTemplate(task, target, List.of()).map(template -> scriptJob(task, template));
    }

    private Job execJob(Task task, ActionSet.ExecStep step, List<String> command, Pod target) {
        String name = task.jobName(backup);
        Container kubectl =
                JobTemplate.container("exec", images.exec(), command).build();
        JobTemplate template = new JobTemplate(kubectl, images)
                .serviceAccount(name)
                .tolerationsOf(target)
                .runAs(RunAs.of(target).orNobody());
        Execs.deadline(step).ifPresent(template::podDeadlineSeconds);
        return template.held().build(metadata(name, PlanStep.Action.PostReadyExec.name()), retries);
    }

    private Job scriptJob(Task task, JobTemplate template) {
        if (task.stage() == Task.Stage.DATA) {
            template.thenRun(PUBLISH_BACKUP_INFO);
        }
        // A postBackup step must run even when the repository cannot be reached.
        if (task.stage() != Task.Stage.POST) {
            claimFolderFirst(template);
        }
        return chores().withOpenFolders(template).held().build(metadata(task.jobName(backup), SCRIPT_ROLE), retries);
    }

    /** The archiver's Job. If it may prune, it keeps as much of the log as the Backup's retentionPeriod says. */
    public Verdict<Job> archiving(Task task, Pod target, Duration interval, boolean mayPrune) {
        return archiving(
                task, target, interval, Retention.period(backup.getSpec()).filter(period -> mayPrune));
    }

    /**
     * The archiver's Job. Its name holds a digest of its Pod, so it is replaced when the target Pod or a setting changes.
     *
     * @param kept how much of the log the archiver must keep, or empty for all of it
     */
    public Verdict<Job> archiving(Task task, Pod target, Duration interval, Optional<Duration> kept) {
        String keptSeconds =
                kept.map(length -> Long.toString(length.toSeconds())).orElse("");
        List<EnvVar> settings = List.of(
                Environment.literal("DP_ARCHIVE_INTERVAL", interval.toSeconds() + "s"),
                Environment.literal("DP_TTL_SECONDS", keptSeconds));
        return scriptTemplate(task, target, settings).map(template -> archiverJob(task, template));
    }

    private Job archiverJob(Task task, JobTemplate template) {
        claimFolderFirst(template);
        template.sidecar(progressSidecar(template.mainContainer())).restartOnFailure();
        String digest = Names.digest(Meta.uid(backup) + template.fingerprint());
        String name = Names.fit(task.name() + "-" + backup.name() + "-" + digest);
        // The record and the open folders are no part of the digest, or the upgrade from release 77490fa would restart
        // every archiver.
        template.initContainer(chores().recordLogContainer(backup, template.mainContainer()));
        return chores().withOpenFolders(template).build(metadata(name, SCRIPT_ROLE), Integer.MAX_VALUE);
    }

    private Container progressSidecar(Container archiver) {
        return JobTemplate.container(PROGRESS_CONTAINER, images.datasafed(), REPORT_PROGRESS.command())
                .withResources(archiver.getResources())
                .addNewVolumeMount()
                .withName(REPORT_VOLUME)
                .withMountPath(REPORT_DIRECTORY)
                .endVolumeMount()
                .build();
    }

    private void claimFolderFirst(JobTemplate template) {
        template.initContainer(chores().claimFolderContainer(backup, template.mainContainer()));
    }

    private Chores chores() {
        return new Chores(repo, images);
    }

    /**
     * The preDelete Jobs, one for each copy. They run without the target Pod, which may be long gone. A Backup that has
     * stored nothing gets none, since the files in its folder may be another Backup's.
     */
    public Verdict<List<Job>> beforeDeletion() {
        ActionSet.JobStep script = actionSet.backupSteps().preDelete();
        if (script == null || !hasStored(backup)) {
            return go(List.of());
        }
        return Verdict.all(Copy.of(backup.status().allTargets()).stream()
                .map(copy -> preDeleteJob(script, copy))
                .toList());
    }

    private Verdict<Job> preDeleteJob(ActionSet.JobStep script, Copy copy) {
        String name = Names.fit(Names.uid8(backup) + "-" + copy.action("predelete", "") + "-" + backup.name());
        return scriptTemplate(script, copy, Optional.empty(), List.of())
                .then(this::withRecordedTraits)
                .map(template -> template.build(metadata(name, SCRIPT_ROLE), retries));
    }

    /** A Pod that runs the command with the image and the variables of the ActionSet's backup script, without the database. */
    public Verdict<JobTemplate> besideFiles(Copy copy, List<String> command) {
        ActionSet.JobStep script = new ActionSet.JobStep(
                requireNonNull(actionSet.backupSteps().backupData()).image(), command, null, null, null);
        return scriptTemplate(script, copy, Optional.empty(), List.of());
    }

    private Verdict<JobTemplate> withRecordedTraits(JobTemplate template) {
        return DatabaseTraits.recordedOn(backup)
                .map(traits -> traits.forScriptsOf(Optional.of(actionSet)))
                .map(traits -> template.tolerations(traits.tolerations()).runAs(traits.user()));
    }

    /** Whether a script of the Backup has reported that it stored something. */
    static boolean hasStored(Backup backup) {
        return backup.status().timeRange() != null
                || backup.status().actions().stream().anyMatch(BackupJobs::storedData);
    }

    private static boolean storedData(BackupAction action) {
        return String.valueOf(action.name()).startsWith("dp-backup-") && Backup.COMPLETED.equals(action.phase());
    }

    /** The warning for a task's Job, if the target Pod lacks a volume that the backup method mounts. */
    public Optional<String> skippedVolumes(Task task, Job job) {
        return Optional.ofNullable(task.step().job())
                .filter(ActionSet.JobStep::onTargetNode)
                .flatMap(script -> DataAccess.skippedVolumes(job, task.copy().pod(), method().volumeMounts()));
    }

    private Verdict<JobTemplate> scriptTemplate(Task task, Pod target, List<EnvVar> archiverSettings) {
        ActionSet.JobStep script = requireNonNull(task.step().job());
        List<VolumeMount> mounts = method().volumeMounts();
        return scriptTemplate(script, task.copy(), Optional.of(target), archiverSettings)
                .map(template -> template.tolerationsOf(target))
                .then(template -> RunAs.beside(target, actionSet, backup, repo).map(template::runAs))
                .then(template -> script.onTargetNode() ? template.shareVolumesOf(target, mounts) : go(template));
    }

    private Verdict<JobTemplate> scriptTemplate(
            ActionSet.JobStep script, Copy copy, Optional<Pod> target, List<EnvVar> archiverSettings) {
        return new BackupEnvironment(backup, actionSet, repo, images)
                .of(copy, target, archiverSettings)
                .then(environment -> scriptContainer(script, environment, target))
                .map(container -> new JobTemplate(container, images)
                        .serviceAccount(copy.target().serviceAccountName())
                        .mount(Volumes.emptyDir(REPORT_VOLUME), REPORT_DIRECTORY)
                        .repository(repo));
    }

    private Verdict<Container> scriptContainer(
            ActionSet.JobStep script, Environment environment, Optional<Pod> target) {
        List<EnvFromSource> envFromOfPod = target.map(
                        pod -> pod.getSpec().getContainers().get(0).getEnvFrom())
                .orElse(List.of());
        BackupMethod.RuntimeSettings settings = method().runtimeSettings();
        Verdict<String> image = environment.image(script.image());
        return image.map(name -> JobTemplate.container("backupdata", name, script.command())
                .withEnv(environment.variables())
                .addAllToEnvFrom(envFromOfPod)
                .addAllToEnvFrom(actionSet.getSpec().envFrom())
                .withResources(settings == null ? null : settings.resources())
                .build());
    }

    private ObjectMeta metadata(String name, String role) {
        return Meta.childOf(backup, name, labels(backup, role));
    }

    private BackupMethod method() {
        return requireNonNull(backup.status().backupMethod());
    }
}
