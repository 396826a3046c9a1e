package dev.rekindle.dp.plan;

import static dev.rekindle.dp.plan.Given.INTO_PODS;
import static dev.rekindle.dp.plan.Given.ONE_CLAIM;
import static dev.rekindle.dp.plan.Given.SCRIPT;
import static dev.rekindle.dp.plan.Given.assertRefused;
import static dev.rekindle.dp.plan.Given.at;
import static dev.rekindle.dp.plan.Given.value;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Labels;
import dev.rekindle.api.Limits;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.RestorePlan;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BackupChainTest {
    private final Given given = new Given();

    private Verdict<RestorePlan> toMinute(int minute) {
        return given.plan("log", "", ONE_CLAIM + ", restoreTime: '" + at(minute) + "'");
    }

    private static List<String> steps(Verdict<RestorePlan> plan) {
        return value(plan).steps().stream()
                .map(step -> step.name() + " " + step.backupName())
                .toList();
    }

    @Test
    void aDifferentialFollowsItsParent() {
        given.backup("base", "Full", 0, "");
        given.backup("diff", "Differential", 5, "")
                .setSpec(new Backup.Spec("policy", "Differential", "base", List.of(), null, null));
        assertThat(steps(given.plan("diff", "", ONE_CLAIM)))
                .containsExactly("prepareData-0 base", "prepareData-1 diff");

        given.backups.remove(0);
        assertRefused(given.plan("diff", "", ONE_CLAIM), Reason.ChainBroken, "parent base does not exist");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Full      | 0 | phase: Failed             | is Failed, not Completed
            Full      | 0 | backupRepoName: elsewhere | is in another repository
            Full      | 9 |                           | not known to have ended first
            logical   | 0 |                           | which it cannot build on
            Selective | 0 |                           | is of type Selective
            Full      | 0 | target: {name: other}     | holds no copy of the same target
            """)
    void anIncrementalWithAnUnfitParentIsRefused(String actionSet, int minute, String status, String why) {
        given.backup("base", actionSet, minute, requireNonNullElse(status, ""));
        given.incremental("inc", 5, "base");
        assertRefused(given.plan("inc", "", ONE_CLAIM), Reason.ChainBroken, why);
    }

    @Test
    void aDeletedParentServesOnlyWhileWeHoldItsFiles() {
        Backup base = given.backup("base", "Full", 0, "");
        given.incremental("inc", 5, "base");
        base.getMetadata().setDeletionTimestamp(at(9).toString());

        base.getMetadata().setFinalizers(List.of("dataprotection.kubeblocks.io/finalizer"));
        assertRefused(given.plan("inc", "", ONE_CLAIM), Reason.BackupUnusable, "prod/base is being deleted");

        base.getMetadata().setFinalizers(List.of(Labels.FINALIZER));
        assertThat(value(given.plan("inc", "", ONE_CLAIM)).backups()).hasSize(2);

        base.setStatus(base.status().withPhase(Backup.DELETING));
        assertRefused(given.plan("inc", "", ONE_CLAIM), Reason.ChainBroken, "base is Deleting");
    }

    @Test
    void aCycleOfParentsIsRefused() {
        given.incremental("a", 5, "b");
        given.incremental("b", 5, "a");
        assertRefused(given.plan("a", "", ONE_CLAIM), Reason.ChainBroken, "cycle");
    }

    @Test
    void aChainMayBeAsLongAsTheLimitAndNoLonger() {
        given.backup("base", "Full", 0, "");
        IntStream.rangeClosed(1, Limits.BACKUPS_PER_CHAIN)
                .forEach(n -> given.incremental("inc-" + n, n, n == 1 ? "base" : "inc-" + (n - 1)));
        assertThat(value(given.plan("inc-255", "", ONE_CLAIM)).backups()).hasSize(256);
        assertRefused(given.plan("inc-256", "", ONE_CLAIM), Reason.LimitExceeded, "256");
    }

    @Test
    void aRunningLogIsReplayedOntoTheLatestBaseBeforeTheTime() {
        given.log();
        given.backup("base", "Full", 10, "");
        given.incremental("inc", 20, "base");
        given.backup("late", "Full", 40, "");

        assertThat(steps(toMinute(10))).containsExactly("prepareData-0 base", "prepareData-1 log");
        assertThat(steps(toMinute(30))).containsExactly("prepareData-0 inc", "prepareData-1 log");
        assertThat(value(toMinute(30)).backups())
                .extracting(RestorePlan.PinnedBackup::uid)
                .containsExactly("uid-of-base", "uid-of-inc", "uid-of-log");
        assertThat(steps(toMinute(60))).containsExactly("prepareData-0 late", "prepareData-1 log");
    }

    @Test
    void anUnreachableTimeGetsTheWindowAndEachRejectedBaseWithItsRule() {
        given.log();
        given.backup("early", "Full", -10, "");
        given.backup("broken", "Full", 5, "phase: Failed");
        given.backup("dump", "Selective", 5, "");
        given.backup("stranger", "Full", 5, "").getMetadata().getLabels().put(Labels.INSTANCE, "blog");
        given.backup("late", "Full", 40, "");
        String window = "Choose a time from %s to %s".formatted(at(40), at(60));

        assertRefused(
                toMinute(20),
                Reason.RestoreTimeUnreachable,
                window,
                "early (ended " + at(-10) + ", before archiving began)",
                "broken (not Completed)",
                "dump (not labelled Full or Incremental)",
                "stranger (label app.kubernetes.io/instance differs)",
                "late (ended " + at(40) + ", after that time)");
        assertRefused(toMinute(61), Reason.RestoreTimeUnreachable, window, "so far");
        assertRefused(given.plan("log", "", ONE_CLAIM), Reason.RestoreTimeUnreachable, window, "No time");
    }

    @Test
    void aBaseWithABrokenChainGivesWayToAnOlderOneWithAWarning() {
        given.log();
        given.backup("base", "Full", 10, "");
        given.incremental("orphan", 20, "lost");
        assertThat(steps(toMinute(30))).containsExactly("prepareData-0 base", "prepareData-1 log");
        assertThat(value(toMinute(30)).warnings()).singleElement().asString().contains("orphan");
    }

    @Test
    void d2ABaseOfAnotherNamespaceIsNeverUsed() {
        given.log();
        given.backup("base", "Full", 10, "").getMetadata().setNamespace("dev");
        assertRefused(toMinute(30), Reason.RestoreTimeUnreachable, "No time is reachable");
    }

    @Test
    void anActionSetMayNeedNoBaseOrFetchItItself() {
        given.log();
        given.backup("base", "Full", 10, "");
        given.actionSet(
                "Continuous",
                "{backupType: Continuous, restore: {baseBackupRequired: false, prepareData: " + SCRIPT + "}}");
        assertThat(value(toMinute(5)).backups()).hasSize(1);

        given.actionSet("Continuous", "{backupType: Continuous, restore: {prepareData: " + SCRIPT + "}}")
                .getMetadata()
                .getAnnotations()
                .put("dataprotection.kubeblocks.io/skip-base-backup-restore-in-pitr", "true");
        assertThat(value(toMinute(15)).steps())
                .extracting(PlanStep::backupName, PlanStep::baseBackupName)
                .containsExactly(tuple("log", "base"));
        given.incremental("inc", 20, "base");
        assertRefused(toMinute(30), Reason.ChainBroken, "Incremental Backup inc");
    }

    @Test
    void theBaseGivesTheTargetThatTheLogIsOf() {
        given.backup(
                "log",
                "Continuous",
                0,
                "target: {name: b}, timeRange: {start: '%s', end: '%s'}".formatted(at(0), at(60)));
        given.backup("base", "Full", 10, "target: null, targets: [{name: a}, {name: b}]");
        assertThat(value(given.plan("log", "a", ONE_CLAIM + ", restoreTime: '" + at(20) + "'"))
                        .steps())
                .extracting(PlanStep::targetName)
                .containsExactly("b", "b");
    }

    @Test
    void d16ASnapshotUsedAsABaseStaysASnapshot() {
        given.log();
        given.backup(
                "base",
                "Full",
                10,
                "backupMethod: {name: snap, snapshotVolumes: true}, actions: [{volumeSnapshots: [{name: snap-0, volumeName: data}]}]");
        assertThat(value(toMinute(20)).claims().get(0).snapshot()).isEqualTo("snap-0");
        assertThat(steps(toMinute(20))).containsExactly("prepareData-1 log");
    }

    @Test
    void everyPrepareDataStepComesBeforeAnyPostReadyStep() {
        Stream.of("Full", "Continuous")
                .forEach(type -> given.actionSet(
                        type,
                        "{backupType: %s, restore: {prepareData: %s, postReady: [{job: %2$s}]}}"
                                .formatted(type, SCRIPT)));
        given.log();
        given.backup("base", "Full", 10, "");
        assertThat(steps(given.plan("log", "", ONE_CLAIM + ", " + INTO_PODS + ", restoreTime: '" + at(20) + "'")))
                .containsExactly("prepareData-0 base", "prepareData-1 log", "postReady-0 base", "postReady-1 log");
    }

    @Test
    void aTimeIsRefusedWhenNoStepWouldReplayToIt() {
        given.actionSet("Continuous", "{backupType: Continuous, restore: {postReady: [{job: " + SCRIPT + "}]}}");
        given.log();
        given.backup("base", "Full", 10, "");
        assertRefused(toMinute(20), Reason.NothingToRestore, "No step of Backup log", "readyConfig");
    }

    @Test
    void aBaseWhoseOnlyTargetHasAnotherNameIsWarnedOf() {
        given.backup(
                "log",
                "Continuous",
                0,
                "target: {name: b}, timeRange: {start: '%s', end: '%s'}".formatted(at(0), at(60)));
        given.backup("base", "Full", 10, "target: {name: a}");
        assertThat(value(toMinute(20)).warnings()).singleElement().asString().contains("different targets", "a, b");
    }

    @Test
    void aDifferentialsParentMustHaveEndedFirst() {
        given.backup("base", "Full", 9, "");
        given.backup("diff", "Differential", 5, "")
                .setSpec(new Backup.Spec("policy", "Differential", "base", List.of(), null, null));
        assertRefused(given.plan("diff", "", ONE_CLAIM), Reason.ChainBroken, "ended first");
    }
}
