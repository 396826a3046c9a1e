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
import java.util.stream.Stream;

/** One Job of a Backup, by what its ActionSet says now. The Backup's action of the same name is its record. */
public record Task(String name, Stage stage, Copy copy, ActionSet.Step step) {

    /** In the order of running. RECORD comes once, after every copy, and stores the Backup object beside its data. */
    public enum Stage {
        PRE,
        DATA,
        POST,
        RECORD
    }

    public static List<Task> of(BackupStatus status, ActionSet actionSet) {
        ActionSet.BackupSteps steps = actionSet.backupSteps();
        List<Copy> copies = Copy.of(status.allTargets());
        List<Task> tasks = new ArrayList<>();
        for (Copy copy : copies) {
            tasks.addAll(around(copy, Stage.PRE, "prebackup", steps.preBackup()));
            tasks.add(new Task(
                    copy.action("backup", ""), Stage.DATA, copy, new ActionSet.Step(steps.backupData(), null)));
            tasks.addAll(around(copy, Stage.POST, "postbackup", steps.postBackup()));
        }
        if (!copies.isEmpty() && !actionSet.type().equals(Optional.of(BackupType.Continuous))) {
            tasks.add(new Task("dp-record", Stage.RECORD, copies.get(0), new ActionSet.Step(null, null)));
        }
        return tasks;
    }

    private static List<Task> around(Copy copy, Stage stage, String word, List<ActionSet.Step> steps) {
        return IntStream.range(0, steps.size())
                .mapToObj(position -> new Task(copy.action(word, position + "-"), stage, copy, steps.get(position)))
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

    /** A failure to store the data always fails the Backup. */
    boolean mayFail() {
        return stage != Stage.DATA
                && Stream.concat(
                                Stream.ofNullable(step.job()).map(ActionSet.JobStep::onError),
                                Stream.ofNullable(step.exec()).map(ActionSet.ExecStep::onError))
                        .anyMatch("Continue"::equals);
    }

    public String jobName(Backup backup) {
        return Names.fit(name + "-" + backup.name() + "-" + Names.uid8(backup));
    }
}
