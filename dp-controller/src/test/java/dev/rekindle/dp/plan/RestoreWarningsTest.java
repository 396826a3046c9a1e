package dev.rekindle.dp.plan;

import static dev.rekindle.dp.plan.Given.INTO_PODS;
import static dev.rekindle.dp.plan.Given.ONE_CLAIM;
import static dev.rekindle.dp.plan.Given.SCRIPT;
import static dev.rekindle.dp.plan.Given.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.restore.RestorePlan;
import org.junit.jupiter.api.Test;

/** What a plan says about postReady steps that will not run, or that will lack something. */
class RestoreWarningsTest {
    private static final String JOB = "{job: " + SCRIPT + "}";
    private static final String EXEC = "{exec: {command: [rm, marker]}}";
    private static final String SKIPPED = "do not run without a readyConfig";

    private final Given given = new Given();

    private void bothStages(String type, String postReady) {
        given.actionSet(
                type,
                "{backupType: %s, restore: {prepareData: %s, postReady: [%s]}}".formatted(type, SCRIPT, postReady));
    }

    private static void assertOnlyWarning(RestorePlan plan, String... words) {
        assertThat(plan.warnings()).singleElement().asString().contains(words);
        assertThat(plan.notes()).isEmpty();
    }

    @Test
    void aRestoreThatFillsItsClaimsWithTheWholeBackupDoesNotWarnOfPostReadyJobs() {
        bothStages("Full", JOB);
        given.full("");

        RestorePlan plan = value(given.plan("nightly", "", ONE_CLAIM));

        assertThat(plan.warnings()).isEmpty();
        assertThat(plan.notes()).singleElement().asString().contains("Backup nightly", "readyConfig");
    }

    @Test
    void nothingIsSaidOfPostReadyStepsThatRun() {
        bothStages("Full", JOB);
        given.full("");

        RestorePlan plan = value(given.plan("nightly", "", ONE_CLAIM + ", " + INTO_PODS));

        assertThat(plan.warnings()).isEmpty();
        assertThat(plan.notes()).isEmpty();
    }

    @Test
    void claimsThatMayStayEmptyLeaveTheDataToPostReady() {
        bothStages("Full", JOB);
        given.full("");

        assertOnlyWarning(value(given.plan("nightly", "", ONE_CLAIM + ", allowEmptyClaims: true")), SKIPPED);
    }

    @Test
    void aShardsDataMayBeLoadedOnlyOnceTheShardsRun() {
        bothStages("Full", JOB);
        given.full("target: null, targets: [{name: a}, {name: b}]");

        assertOnlyWarning(value(given.plan("nightly", "a", ONE_CLAIM)), SKIPPED);
    }

    @Test
    void anExecStepFinishesWhatPrepareDataBegan() {
        bothStages("Full", JOB + ", " + EXEC);
        given.full("");

        assertOnlyWarning(value(given.plan("nightly", "", ONE_CLAIM)), SKIPPED);
    }

    @Test
    void aLogOnTopOfABaseMayBeReplayedInPostReady() {
        bothStages("Continuous", JOB);
        given.backup("base", "Full", 5, "");
        given.log();

        assertOnlyWarning(
                value(given.plan("log", "", ONE_CLAIM + ", restoreTime: '%s'".formatted(Given.at(30)))), SKIPPED);
    }

    @Test
    void variablesOfTheRestoreCanMoveTheLoadingToPostReady() {
        bothStages("Full", JOB);
        given.full("");

        assertOnlyWarning(value(given.plan("nightly", "", ONE_CLAIM + ", env: [{name: KEYS, value: a}]")), SKIPPED);
    }

    @Test
    void thePostReadyStepsOfASnapshotAreNotDroppedInSilence() {
        bothStages("Full", EXEC);
        given.full(
                "backupMethod: {name: snap, actionSetName: Full, snapshotVolumes: true, targetVolumes: {volumeMounts: [{name: data, mountPath: /data}]}}, actions: [{volumeSnapshots: [{name: snap-0, volumeName: data}]}]");

        assertOnlyWarning(
                value(given.plan("nightly", "", ONE_CLAIM)), "volume snapshots", "ActionSet Full", "do their work");
    }

    @Test
    void aScriptThatCallsKubectlNeedsAServiceAccount() {
        bothStages("Full", "{job: {image: tools, command: [sh, -c, 'kubectl get configmap signal']}}");
        given.full("");
        String bothStages = ONE_CLAIM + ", " + INTO_PODS;

        assertOnlyWarning(
                value(given.plan("nightly", "", bothStages)), "ActionSet Full", "no API token", "serviceAccountName");
        assertThat(value(given.plan("nightly", "", bothStages + ", serviceAccountName: worker"))
                        .warnings())
                .isEmpty();
        assertThat(value(given.plan("nightly", "", ONE_CLAIM)).warnings()).isEmpty();
    }
}
