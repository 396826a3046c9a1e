package dev.rekindle.dp.backup.plan;

import static dev.rekindle.dp.backup.plan.BackupFixture.SCRIPT;
import static dev.rekindle.dp.backup.plan.BackupFixture.mainOf;
import static dev.rekindle.dp.backup.plan.BackupFixture.podOf;
import static dev.rekindle.dp.backup.plan.BackupFixture.value;
import static dev.rekindle.dp.backup.plan.BackupFixture.variablesOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.dp.backup.plan.Task.Stage;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class BackupJobsTest {
    private final BackupFixture given = new BackupFixture();

    private static List<String> initContainers(Job job) {
        return podOf(job).getInitContainers().stream().map(Container::getName).toList();
    }

    private Job archiver(int intervalSeconds, boolean mayPrune) {
        return value(given.jobs()
                .archiving(given.task(Stage.DATA), given.pod(), Duration.ofSeconds(intervalSeconds), mayPrune));
    }

    @Test
    void eachCopyRunsItsStepsInOrderAndTheRecordComesLast() {
        given.target = "name: shard, selectedTargetPods: [db-0, db-1]";

        assertThat(given.tasks())
                .extracting(Task::name)
                .containsExactly(
                        "dp-prebackup-shard-0-0",
                        "dp-backup-shard-0",
                        "dp-postbackup-shard-0-0",
                        "dp-prebackup-shard-0-1",
                        "dp-backup-shard-1",
                        "dp-postbackup-shard-0-1",
                        "dp-record");
    }

    @Test
    void aContinuousBackupIsNeverRecorded() {
        given.actionSet = "backupType: Continuous, backup: {backupData: %s}".formatted(SCRIPT);

        assertThat(given.tasks()).extracting(Task::stage).containsExactly(Stage.DATA);
    }

    @Test
    void onErrorContinueNeverCoversTheData() {
        given.actionSet =
                "backup: {preBackup: [{exec: {onError: Continue}}, {job: {onError: Fail}}], backupData: {onError: Continue}, postBackup: [{job: {onError: Continue}}]}";

        assertThat(given.tasks()).extracting(Task::mayFail).containsExactly(true, false, false, true, false);
    }

    @Test
    void everyScriptButAPostStepClaimsTheFolderFirst() {
        assertThat(initContainers(given.job(Stage.PRE))).containsExactly("dp-copy-datasafed", "dp-claim-folder");
        assertThat(initContainers(given.job(Stage.DATA))).containsExactly("dp-copy-datasafed", "dp-claim-folder");
        assertThat(initContainers(given.job(Stage.POST))).containsExactly("dp-copy-datasafed");
    }

    @Test
    void onlyTheDataStepMustPublishAReport() {
        assertThat(mainOf(given.job(Stage.PRE)).getCommand()).containsExactly("dump");
        assertThat(mainOf(given.job(Stage.DATA)).getArgs()).containsExactly("dump");
        assertThat(mainOf(given.job(Stage.DATA)).getCommand().get(2))
                .endsWith("cat /dp-manager/backup.info > /dev/termination-log\n");
    }

    @Test
    void neitherThePodNorAParameterNorTheActionSetCanRedirectTheData() {
        String forged =
                "[{name: DP_BACKUP_BASE_PATH, value: /other}, {name: DATASAFED_KOPIA_REPO_ROOT, value: /other}, {name: %s, value: kept}]";
        given.podVariables = forged.formatted("OF_POD");
        given.spec = "parameters: " + forged.formatted("PARAMETER");
        given.actionSet += ", env: [{name: DP_BACKUP_BASE_PATH, value: /other}]";

        assertThat(variablesOf(mainOf(given.job(Stage.DATA))))
                .containsEntry("DP_BACKUP_BASE_PATH", "/prod/nightly")
                .containsEntry("DP_DB_HOST", "192.0.2.7")
                .containsEntry("OF_POD", "kept")
                .containsEntry("PARAMETER", "kept")
                .doesNotContainValue("/other");
    }

    @Test
    void aScriptOnTheTargetNodeSharesItsVolumesAndWarnsOfAMissingOne() {
        given.actionSet = "backup: {backupData: {image: tools, runOnTargetPodNode: true}}";

        Job job = given.job(Stage.DATA);

        assertThat(Json.write(podOf(job))).contains("node-7", "data-db-0", "dedicated");
        assertThat(given.jobs().skippedVolumes(given.task(Stage.DATA), job).orElseThrow())
                .contains("volume tls");
    }

    @Test
    void anExecStepRunsKubectlUnderItsOwnServiceAccount() {
        given.actionSet = "backup: {preBackup: [{exec: {command: [flush], timeout: 2m}}]}";

        Job job = given.job(Stage.PRE);

        assertThat(String.join(" ", mainOf(job).getCommand()))
                .isEqualTo("kubectl exec --namespace prod db-0 --container db -- flush");
        assertThat(podOf(job).getServiceAccountName()).isEqualTo(Meta.name(job));
        assertThat(podOf(job).getActiveDeadlineSeconds()).isEqualTo(120);
    }

    @Test
    void theArchiverIsRestartedForeverAndPrunesOnlyWhenAllowed() {
        Job job = archiver(5, true);

        assertThat(podOf(job).getRestartPolicy()).isEqualTo("OnFailure");
        assertThat(job.getSpec().getBackoffLimit()).isEqualTo(Integer.MAX_VALUE);
        assertThat(podOf(job).getInitContainers())
                .extracting(Container::getName, Container::getRestartPolicy)
                .endsWith(
                        tuple("dp-claim-folder", null),
                        tuple(BackupJobs.PROGRESS_CONTAINER, "Always"),
                        tuple("dp-record", null));
        assertThat(variablesOf(mainOf(job))).containsEntry("DP_TTL_SECONDS", "86400");
        assertThat(variablesOf(mainOf(archiver(5, false)))).containsEntry("DP_TTL_SECONDS", "");
    }

    @Test
    void theArchiversNameChangesOnlyWithItsSettings() {
        assertThat(Meta.name(archiver(5, true)))
                .as("A new name restarts every archiver on upgrade.")
                .isEqualTo("dp-backup-0-nightly-d640be1c18db")
                .isNotEqualTo(Meta.name(archiver(6, true)));
    }

    @Test
    void preDeleteRunsForEachCopyButOnlyIfTheBackupStoredSomething() {
        given.target = "selectedTargetPods: [db-0, db-1], podSelector: {strategy: All}";
        given.status = "actions: [{name: dp-prebackup-0-0, phase: Completed}, {name: dp-backup-0, phase: Failed}]";
        assertThat(value(given.jobs().beforeDeletion())).isEmpty();

        given.status = "actions: [{name: dp-backup-0, phase: Completed}]";
        assertThat(value(given.jobs().beforeDeletion()))
                .extracting(job -> variablesOf(mainOf(job)).get("DP_BACKUP_BASE_PATH"))
                .containsExactly("/prod/nightly/db-0", "/prod/nightly/db-1");
    }
}
