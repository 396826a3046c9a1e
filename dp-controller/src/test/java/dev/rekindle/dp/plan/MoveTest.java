package dev.rekindle.dp.plan;

import static dev.rekindle.api.restore.RestoreAction.State.Completed;
import static dev.rekindle.api.restore.RestoreAction.State.Failed;
import static dev.rekindle.api.restore.RestoreAction.State.Processing;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.restore.RestoreAction;
import java.util.List;
import org.junit.jupiter.api.Test;

class MoveTest {
    private static final String THREE_CLAIMS = Given.template(0, 3, "", "null");

    private static PlannedRestore filling(String spec) {
        return new PlannedRestore("prepareData: SCRIPT", "", spec);
    }

    private static PlannedRestore twoPostReadySteps(String onError) {
        return new PlannedRestore(
                "postReady: [{job: {image: tools, command: [load], onError: %s}}, {job: SCRIPT}]".formatted(onError),
                "",
                Given.INTO_PODS);
    }

    @Test
    void noJobStartsBeforeEveryClaimIsRecorded() {
        PlannedRestore run = filling(THREE_CLAIMS);
        run.restore.setStatus(run.restore.status().withClaimUids(List.of("first", "second")));

        assertThat(run.next()).isEqualTo(new Move.MakeClaims());
        assertThat(run.withClaimsCreated().next()).isEqualTo(new Move.Fill(run.step(0), List.of(0, 1, 2)));
    }

    @Test
    void serialJobsStartOneAtATimeAndStopAtTheFirstFailure() {
        PlannedRestore run = filling(THREE_CLAIMS.replace(
                        "volumeClaimsTemplate", "volumeClaimRestorePolicy: Serial, volumeClaimsTemplate"))
                .withClaimsCreated();

        assertThat(run.next()).isEqualTo(new Move.Fill(run.step(0), List.of(0)));
        assertThat(run.job("prepareData-0", 0, Processing).next()).isInstanceOf(Move.AwaitJobs.class);
        assertThat(run.job("prepareData-0", 0, Completed).next()).isEqualTo(new Move.Fill(run.step(0), List.of(1)));
        assertThat(run.job("prepareData-0", 1, Failed).next()).isInstanceOf(Move.Fail.class);
    }

    @Test
    void oneFailedJobFailsTheRestoreOnceTheOthersHaveEnded() {
        PlannedRestore run = filling(THREE_CLAIMS)
                .withClaimsCreated()
                .job("prepareData-0", 0, Completed)
                .job("prepareData-0", 1, Failed)
                .job("prepareData-0", 2, Processing);
        List<RestoreAction> actions = run.restore.status().allActions();

        assertThat(run.next()).isEqualTo(new Move.AwaitJobs(run.step(0), List.of(actions.get(2))));
        assertThat(run.job("prepareData-0", 2, Completed).next()).isEqualTo(new Move.Fail(actions.get(1)));
    }

    @Test
    void aRestoreCompletesOnlyAfterItsLastStep() {
        PlannedRestore run = new PlannedRestore(
                        "prepareData: SCRIPT, postReady: [{job: SCRIPT}]", "", Given.ONE_CLAIM + ", " + Given.INTO_PODS)
                .withClaimsCreated();

        assertThat(run.job("prepareData-0", 0, Completed).next()).isEqualTo(new Move.Load(run.step(1)));
        assertThat(run.job("postReady-0", 0, Completed).next()).isEqualTo(new Move.Complete());
    }

    @Test
    void aFailedPostReadyStepStopsTheLaterSteps() {
        assertThat(twoPostReadySteps("Fail").job("postReady-0", 0, Failed).next())
                .isInstanceOf(Move.Fail.class);
    }

    @Test
    void onErrorContinueRunsTheLaterStepsButTheRestoreStillFails() {
        PlannedRestore run = twoPostReadySteps("Continue").job("postReady-0", 0, Failed, "reason: JobFailed");

        assertThat(run.next()).isEqualTo(new Move.Load(run.step(1)));
        assertThat(run.job("postReady-1", 0, Completed).next())
                .isEqualTo(new Move.Fail(run.restore.status().allActions().get(0)));
    }

    @Test
    void nothingFollowsAJobThatVanishedEvenWithOnErrorContinue() {
        PlannedRestore run = twoPostReadySteps("Continue").job("postReady-0", 0, Failed, "reason: JobVanished");

        assertThat(run.next()).isInstanceOf(Move.Fail.class);
    }

    @Test
    void aFailedPrepareDataStepIgnoresOnErrorContinue() {
        PlannedRestore run = new PlannedRestore(
                        "prepareData: {image: tools, command: [fill], onError: Continue}, postReady: [{job: SCRIPT}]",
                        "",
                        Given.ONE_CLAIM + ", " + Given.INTO_PODS)
                .withClaimsCreated();

        assertThat(run.job("prepareData-0", 0, Failed).next()).isInstanceOf(Move.Fail.class);
        assertThat(run.plan.warnings()).singleElement().asString().contains("has onError Continue");
    }

    @Test
    void claimsFromSnapshotsAreAwaitedUntilTheyAreReportedRestored() {
        PlannedRestore run = new PlannedRestore(
                        "",
                        "backupMethod: {name: snap, snapshotVolumes: true}, actions: [{volumeSnapshots: [{name: snap-0, volumeName: data}]}]",
                        Given.ONE_CLAIM)
                .withClaimsCreated();
        assertThat(run.next()).isEqualTo(new Move.AwaitSnapshots());

        run.restore.setStatus(
                Report.on(run.restore, Given.NOON).snapshotsRestored("Bound.").status());
        assertThat(run.next()).isEqualTo(new Move.Complete());
    }
}
