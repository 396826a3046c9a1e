package dev.rekindle.dp.backup.plan;

import static dev.rekindle.dp.backup.plan.PlannerInputs.NOON;
import static dev.rekindle.dp.backup.plan.PlannerInputs.actionSetWith;
import static dev.rekindle.dp.backup.plan.PlannerInputs.nightly;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A Backup of two Pods, each with a preBackup step, the data step and a postBackup step. */
class CourseTest {
    private static final String STEPS =
            "backup: {preBackup: [{job: SCRIPT}], backupData: SCRIPT, postBackup: [{job: SCRIPT}]}";

    private final Backup backup = nightly("", "phase: Running, target: {selectedTargetPods: [db-0, db-1]}");
    private Course course = begin(STEPS);

    private Course begin(String steps) {
        ActionSet actionSet = actionSetWith(steps);
        backup.setStatus(backup.status()
                .withActions(Task.of(backup.status(), actionSet).stream()
                        .map(Task::asNew)
                        .toList()));
        return Course.of(backup, actionSet).orElseThrow();
    }

    private Task task(String name) {
        return course.tasks().stream()
                .filter(task -> task.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    private void complete(String... names) {
        for (String name : names) {
            course = course.completed(task(name), ScriptReport.NONE, NOON);
        }
    }

    private void failAt(int second, String name) {
        course = course.failed(task(name), name + " broke.", NOON.plusSeconds(second));
    }

    private List<String> due() {
        return course.due().stream().map(Task::name).toList();
    }

    private BackupStatus advance() {
        course = new Course(course.moved(backup.getSpec(), NOON), course.tasks(), course.abandoned());
        return course.status();
    }

    @Test
    void copiesRunSideBySideAndEachRunsItsTasksInOrder() {
        assertThat(due()).containsExactly("dp-prebackup-0-0", "dp-prebackup-0-1");

        advance();
        assertThat(course.running()).hasSize(2);
        assertThat(due()).isEmpty();

        complete("dp-prebackup-0-1");
        assertThat(due()).containsExactly("dp-backup-1");
    }

    @Test
    void theBackupIsRecordedAfterEveryCopyAndCompletesAfterThat() {
        complete("dp-prebackup-0-0", "dp-backup-0", "dp-postbackup-0-0", "dp-prebackup-0-1", "dp-backup-1");
        advance();
        assertThat(due()).isEmpty();

        complete("dp-postbackup-0-1");
        assertThat(due()).containsExactly("dp-record");
        assertThat(advance().phase()).isEqualTo(Backup.RUNNING);

        complete("dp-record");
        assertThat(advance().phase()).isEqualTo(Backup.COMPLETED);
    }

    @Test
    void afterAFailureOnlyThePostStepsOfCopiesThatHadBegunRun() {
        failAt(0, "dp-prebackup-0-0");
        assertThat(due()).containsExactly("dp-postbackup-0-0");
        assertThat(advance().phase()).isEqualTo(Backup.RUNNING);

        complete("dp-postbackup-0-0");
        assertThat(due()).isEmpty();
        assertThat(advance())
                .extracting(BackupStatus::phase, BackupStatus::failureReason)
                .containsExactly(Backup.FAILED, "dp-prebackup-0-0 broke.");
    }

    @Test
    void theEarliestFailureIsReportedFirst() {
        failAt(9, "dp-backup-0");
        failAt(1, "dp-backup-1");

        assertThat(course.failure()).contains("dp-backup-1 broke.\ndp-backup-0 broke.");
    }

    @Test
    void onErrorContinueExcusesAPreStepButNeverTheDataStep() {
        course = begin(STEPS.replace("SCRIPT", "{image: tools, command: [run], onError: Continue}"));

        failAt(0, "dp-prebackup-0-0");
        assertThat(course.failure()).isEmpty();
        assertThat(due()).contains("dp-backup-0");

        failAt(1, "dp-backup-0");
        assertThat(course.failure()).contains("dp-backup-0 broke.");
    }

    @Test
    void aDeletedBackupStillRunsThePostStepThatUndoesItsPreStep() {
        complete("dp-prebackup-0-1");
        backup.setStatus(course.status());
        backup.getMetadata().setDeletionTimestamp(NOON.toString());
        course = Course.of(backup, actionSetWith(STEPS)).orElseThrow();

        assertThat(course.failure()).contains("The Backup was deleted before it ended.");
        assertThat(due()).containsExactly("dp-postbackup-0-1");
    }

    @Test
    void anActionSetWhoseStepsChangedNoLongerFitsTheBackup() {
        assertThat(Course.of(backup, actionSetWith("backup: {backupData: SCRIPT}")))
                .isEmpty();
    }

    @Test
    void theReportsOfTheCopiesAreAddedUp() {
        course = course.completed(
                task("dp-backup-0"), new ScriptReport("1Ki", null, List.of(Map.of("pod", "db-0"))), NOON);
        course = course.completed(
                task("dp-backup-1"), new ScriptReport("6", null, List.of(Map.of("pod", "db-1"))), NOON);

        assertThat(course.status().totalSize()).isEqualTo("1030");
        assertThat(course.status().extras()).containsExactly(Map.of("pod", "db-0"), Map.of("pod", "db-1"));
    }
}
