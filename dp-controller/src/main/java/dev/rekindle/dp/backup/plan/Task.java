package dev.rekindle.dp.backup.plan;

import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupActionBuilder;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.kube.model.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * One Job of a Backup, as the ActionSet now describes it. The entry of the same name in the Backup's {@code
 * status.actions} records how far the Job is.
 */
public record Task(String name, Stage stage, Copy copy, ActionSet.Step step) {

    /** The stages, in the order in which they run. RECORD runs once, after every copy, and stores the Backup object. */
    public enum Stage {
        PRE,
        DATA,
        POST,
        RECORD
    }

    /** Every task of a Backup, in the order in which they run. */
    public static List<Task> of(BackupStatus status, ActionSet actionSet) {
        ActionSet.BackupSteps steps = actionSet.backupSteps();
        List<Copy> copies = Copy.of(status.allTargets());
        List<Task> tasks = new ArrayList<>();
        for (Copy copy : copies) {
            tasks.addAll(hooks(copy, Stage.PRE, "prebackup", steps.preBackup()));
            tasks.add(new Task(
                    copy.action("backup", ""), Stage.DATA, copy, new ActionSet.Step(steps.backupData(), null)));
            tasks.addAll(hooks(copy, Stage.POST, "postbackup", steps.postBackup()));
        }
        if (!copies.isEmpty() && !actionSet.type().equals(Optional.of(BackupType.Continuous))) {
            tasks.add(new Task("dp-record", Stage.RECORD, copies.get(0), new ActionSet.Step(null, null)));
        }
        return tasks;
    }

    private static List<Task> hooks(Copy copy, Stage stage, String actionName, List<ActionSet.Step> steps) {
        return IntStream.range(0, steps.size())
                .mapToObj(
                        position -> new Task(copy.action(actionName, position + "-"), stage, copy, steps.get(position)))
                .toList();
    }

    BackupAction asNew() {
        return BackupActionBuilder.builder()
                .name(name)
                .actionType("Job")
                .phase(Backup.NEW)
                .targetPodName(stage == Stage.RECORD ? null : copy.pod())
                .build();
    }

    /** Whether the Backup goes on if this task fails. A failure to store the data always fails the Backup. */
    boolean mayFail() {
        boolean jobMayFail = step.job() != null && "Continue".equals(step.job().onError());
        boolean execMayFail =
                step.exec() != null && "Continue".equals(step.exec().onError());
        return stage != Stage.DATA && (jobMayFail || execMayFail);
    }

    public String jobName(Backup backup) {
        return Names.fit(name + "-" + backup.name() + "-" + Names.uid8(backup));
    }
}
