package dev.rekindle.dp.plan;

import static dev.rekindle.api.restore.RestoreAction.State.Completed;
import static dev.rekindle.api.restore.RestoreAction.State.Failed;
import static dev.rekindle.api.restore.RestoreAction.State.Processing;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.kube.model.Conditions;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReportTest {
    private static final Problem JOB_FAILED = Reason.JobFailed.because("The script failed.");

    private final Restore unplanned = Given.restore("nightly", "", Given.ONE_CLAIM);
    private final PlannedRestore run = new PlannedRestore(
                    "prepareData: SCRIPT, postReady: [{exec: {command: [reload]}}]",
                    "target: {name: shard-a}",
                    Given.ONE_CLAIM + ", readyConfig: {execAction: {target: {podSelector: {matchLabels: {app: db}}}}}")
            .withClaimsCreated();

    private Report report() {
        return Report.on(run.restore, Given.at(90));
    }

    private static List<String> conditions(Report report) {
        return report.status().conditions().stream()
                .map(condition -> condition.getType() + " " + condition.getStatus() + " " + condition.getReason())
                .toList();
    }

    private static String readyMessage(Report report) {
        return Conditions.find(report.status().conditions(), Conditions.READY)
                .orElseThrow()
                .getMessage();
    }

    @Test
    void aNewRestoreIsPendingAtItsGeneration() {
        unplanned.getMetadata().setGeneration(3L);
        RestoreStatus status = Report.on(unplanned, Given.NOON).status();

        assertThat(status.phase()).isEqualTo(RestorePhase.Pending);
        assertThat(status.observedGeneration()).isEqualTo(3L);
    }

    @Test
    void pinningThePlanStartsTheRestore() {
        assertThat(run.restore.status().phase()).isEqualTo(RestorePhase.Running);
        assertThat(run.restore.status().startTimestamp()).isEqualTo(Given.NOON);
        assertThat(conditions(report()))
                .containsExactlyInAnyOrder(
                        "CheckBackupRepo True CheckBackupRepoSuccessfully",
                        "ValidationPassed True ValidateSuccessfully",
                        "Ready False Starting",
                        "PrepareData False Processing");
    }

    @Test
    void aWaitForTheRepositoryShowsInKubeBlocksCondition() {
        Report report = Report.on(unplanned, Given.NOON).waiting(Reason.RepositoryNotReady.because("Not yet."));

        assertThat(conditions(report))
                .containsExactly("Ready False RepositoryNotReady", "CheckBackupRepo False WaitForBackupRepo");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            Failed    | RepositoryNotFound | CheckBackupRepo False CheckBackupRepoFailed
            Failed    | InvalidSpec        | ValidationPassed False ValidateFailed
            Cancelled | Cancelled          |
            """)
    void stoppingBeforeThePlanNamesTheCheckThatFailed(RestorePhase phase, Reason reason, String check) {
        Report report = Report.on(unplanned, Given.NOON).stopped(phase, reason.because("Why."));

        assertThat(report.status().phase()).isEqualTo(phase);
        assertThat(conditions(report))
                .isEqualTo(Stream.concat(Stream.of("Ready False " + reason), Stream.ofNullable(check))
                        .toList());
    }

    @Test
    void stoppingFailsTheRunningActionsAndTheUnfinishedStage() {
        run.job("prepareData-0", 0, Processing);
        Report report = report().stopped(RestorePhase.Failed, JOB_FAILED);

        assertThat(report.status().allActions())
                .extracting(RestoreAction::status, RestoreAction::reason, RestoreAction::endTime)
                .containsExactly(tuple(Failed, "JobFailed", Given.at(90)));
        assertThat(conditions(report))
                .contains(
                        "Ready False JobFailed",
                        "PrepareData False Failed",
                        "ValidationPassed True ValidateSuccessfully");
        assertThat(readyMessage(report)).isEqualTo("The script failed.");
    }

    @Test
    void stoppingDuringAnExecStepWarnsThatItsCommandMayStillRun() {
        run.job("prepareData-0", 0, Completed).job("postReady-0", 0, Processing);
        Report report = report().stopped(RestorePhase.Cancelled, Reason.Cancelled.because("Cancelled."));

        assertThat(readyMessage(report)).startsWith("Cancelled.").contains("may still be running in its Pod");
        assertThat(conditions(report)).contains("PrepareData True Succeed", "PostReady False Failed");
        assertThat(report.status().allActions())
                .extracting(RestoreAction::status)
                .containsExactly(Completed, Failed);
    }

    @Test
    void completingNamesTheBackupAndTheTargetAndGivesTheDuration() {
        run.job("prepareData-0", 0, Completed).job("postReady-0", 0, Completed);
        Report report = report().completed();

        assertThat(report.status().phase()).isEqualTo(RestorePhase.Completed);
        assertThat(report.status().duration()).isEqualTo("1h30m0s");
        assertThat(conditions(report))
                .contains("Ready True Completed", "PrepareData True Succeed", "PostReady True Succeed");
        assertThat(readyMessage(report)).isEqualTo("Restored Backup prod/nightly, target shard-a.");
    }

    @Test
    void completingRepeatsThePlansNotes() {
        PlannedRestore claimsOnly = new PlannedRestore(
                        "prepareData: SCRIPT, postReady: [{job: SCRIPT}]", "", Given.ONE_CLAIM)
                .withClaimsCreated()
                .job("prepareData-0", 0, Completed);

        assertThat(readyMessage(Report.on(claimsOnly.restore, Given.NOON).completed()))
                .isEqualTo(
                        "Restored Backup prod/nightly. Only claims were asked for. The later steps of Backup nightly run only with a readyConfig.");
    }

    @Test
    void completingPointsToThePlansWarnings() {
        PlannedRestore skipsPostReady = new PlannedRestore(
                        "prepareData: SCRIPT, postReady: [{exec: {command: [finish]}}]", "", Given.ONE_CLAIM)
                .withClaimsCreated()
                .job("prepareData-0", 0, Completed);

        assertThat(readyMessage(Report.on(skipsPostReady.restore, Given.NOON).completed()))
                .isEqualTo("Restored Backup prod/nightly. See status.plan.warnings.");
        assertThat(skipsPostReady.plan.warnings())
                .singleElement()
                .asString()
                .contains("do not run without a readyConfig");
    }
}
