package dev.rekindle.dp.plan;

import static dev.rekindle.dp.plan.Given.assertRefused;
import static dev.rekindle.dp.plan.Given.assertWaits;
import static dev.rekindle.dp.plan.Given.at;
import static dev.rekindle.dp.plan.Given.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.dp.backup.plan.internal.Succession;
import dev.rekindle.dp.plan.internal.DatabaseBackups;
import dev.rekindle.dp.protection.internal.PolicySurvey;
import dev.rekindle.dp.protection.internal.Protection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A log from noon to 13:00 with a base at 12:10, and a Rollback at 13:00. */
class HistoriesTest {
    private static final History NEW = new History(at(60).plusSeconds(1));

    private final Given given = new Given();
    private final Backup oldLog = given.log("old-log", "Completed", 0, 60);
    private final Backup oldBase = given.backup("old-base", "Full", 10, "target: {selectedTargetPods: [db-0]}");
    private final BackupPolicy policy = Json.readYaml("""
        {metadata: {name: policy, namespace: prod, annotations: {rekindle.dev/history: %s}},
         spec: {target: {podSelector: {matchLabels: {role: primary}}}, backupMethods: [{name: logical, actionSetName: logical}, {name: Full, actionSetName: Full, targetVolumes: {volumes: [data]}}]}}""".formatted(NEW.id()), BackupPolicy.class);

    private static Backup inNewHistory(Backup backup) {
        backup.getMetadata().getLabels().put(Labels.HISTORY, NEW.id());
        return backup;
    }

    private Verdict<List<String>> chain(Optional<BackupPolicy> known, String time) {
        Restore restore = Json.readYaml(
                "{metadata: {name: r, namespace: prod, uid: 01234567-89ab}, spec: {backup: {policyName: policy, namespace: prod}, restoreTime: %s, %s}}"
                        .formatted(time, Given.ONE_CLAIM),
                Restore.class);
        return RestorePlanner.draftByPolicy(restore, given.library().with(known), at(600))
                .map(draft -> draft.backups().stream().map(Backup::name).toList());
    }

    private Protection judge() {
        return new PolicySurvey(
                        given.backups,
                        List.of(policy),
                        List.of(),
                        List.copyOf(given.library().actionSets().values()),
                        List.of())
                .states(any -> true, at(91))
                .get(0)
                .judge(List.of());
    }

    @ParameterizedTest
    @ValueSource(strings = {"latest", "null"})
    void theNewestDataIsNeverThatOfTheAbandonedHistory(String time) {
        assertWaits(
                chain(Optional.of(policy), time),
                Reason.BackupNotReady,
                "a new history at " + NEW.start(),
                "give a time");

        inNewHistory(given.log("new-log", "Running", 61, 90));
        assertWaits(chain(Optional.empty(), time), Reason.BackupNotReady, "no base Backup has completed since");

        inNewHistory(given.backup("new-base", "Full", 62, ""));
        assertThat(value(chain(Optional.empty(), time))).containsExactly("new-base", "new-log");
    }

    @Test
    void aTimeSelectsTheHistoryThatWasLiveThen() {
        inNewHistory(given.log("new-log", "Running", 61, 90));
        inNewHistory(given.backup("new-base", "Full", 62, ""));

        assertThat(value(chain(Optional.of(policy), at(59).toString()))).containsExactly("old-base", "old-log");
        assertThat(value(chain(Optional.of(policy), at(70).toString()))).containsExactly("new-base", "new-log");
        assertRefused(
                chain(Optional.of(policy), at(61).toString()), Reason.RestoreTimeUnreachable, "Choose a time from");
    }

    @Test
    void aChainNeverCrossesHistories() {
        inNewHistory(given.log("new-log", "Running", 61, 90));
        given.backup("straddling", "Full", 62, "startTimestamp: '%s'".formatted(at(55)));

        assertRefused(
                given.plan("new-log", "", "restoreTime: '%s', %s".formatted(at(70), Given.ONE_CLAIM)),
                Reason.RestoreTimeUnreachable,
                "straddling (of another history)");
    }

    @Test
    void aBackupWithoutALabelIsPlacedByItsStart() {
        given.backup("by-kubeblocks", "Full", 70, "startTimestamp: '%s'".formatted(at(65)));

        assertThat(value(chain(Optional.of(policy), "null"))).containsExactly("by-kubeblocks");
    }

    @Test
    void theAbandonedHistoryIsShownAndProtectsNothing() {
        assertThat(judge().isProtected()).isFalse();
        assertThat(judge().message()).contains("No Backup has completed since the history of");

        inNewHistory(given.log("new-log", "Running", 61, 90));
        inNewHistory(given.backup("new-base", "Full", 62, ""));
        assertThat(judge().isProtected()).as(judge().message()).isTrue();
        assertThat(judge().windows())
                .containsExactly(
                        new Protection.DatabaseWindow(at(10), at(60), null, true),
                        new Protection.DatabaseWindow(at(62), at(90), null, false));
    }

    @Test
    void theFirstBaseIsTakenAsTheLastWasAndWaitsUntilTheNextLogArchives() {
        oldLog.getMetadata().getLabels().put(Labels.SCHEDULE, "nightly");
        given.dump("dump", 30);
        Backup log = Succession.nextLog(oldLog, NEW);
        Backup base = firstBase(given.backups);

        assertThat(base.getSpec()).isEqualTo(oldBase.getSpec());
        assertThat(log.getMetadata().getLabels())
                .containsEntry(Labels.SCHEDULE, "nightly")
                .doesNotContainKey(Labels.INSTANCE);
        assertThat(Succession.nextLog(log, new History(at(120))).name()).isEqualTo("old-log-20260305-140000");
        assertThat(firstBase(List.of(base)).name()).isEqualTo("policy-base-2-" + NEW.id());
        assertWaits(Succession.awaitLog(base, List.of(oldLog, log)), Reason.BackupNotReady, log.name());
        assertThat(Succession.awaitLog(oldBase, List.of(log)).obstacle()).isEmpty();
        log.setStatus(log.status().withFailureReason("The password is wrong."));
        assertThat(Succession.awaitLog(base, List.of(log)).obstacle()).isEmpty();
    }

    private Backup firstBase(List<Backup> backups) {
        return Succession.firstBase(
                        policy, NEW, backups, List.of(), given.library().actionSets())
                .orElseThrow();
    }

    private DatabaseBackups ofStatefulSet(String namespace, String name) {
        return new DatabaseBackups(
                namespace,
                new RollbackQuestions.Database(
                        new Waiter("ops", new ObjectKey(namespace, "back")), name, Map.of(name + "-0", Map.of())),
                List.of(policy),
                given.backups);
    }

    @Test
    void aBackupOfAnotherDatabaseIsToldByItsNamespaceItsPodOrItsId() {
        Source source = value(given.library().source(oldBase));

        assertThat(ofStatefulSet("prod", "db").originOf(source, "").otherDatabase())
                .isEmpty();
        assertThat(ofStatefulSet("staging", "db").originOf(source, "").otherDatabase())
                .contains("is of namespace prod");
        assertThat(ofStatefulSet("prod", "d").originOf(source, "").otherDatabase())
                .contains("was taken of Pod db-0");

        oldBase.setStatus(oldBase.status().withExtras(List.of(Map.of(Labels.DATABASE_ID, "1"))));
        given.backup(
                "of-successor",
                "Full",
                70,
                "target: {selectedTargetPods: [db-0]}, extras: [{rekindle.dev/database-id: '2'}]");
        assertThat(ofStatefulSet("prod", "db")
                        .originOf(source, "")
                        .otherDatabase()
                        .orElseThrow())
                .contains("is of database 1", "of-successor");
    }

    @Test
    void aLogThatAnotherControllerTakesMustBeStoppedFirst() {
        Backup log = given.log("running", "Running", 61, 90);
        log.setStatus(log.status().withTarget(oldBase.status().target()));
        assertWaits(
                ofStatefulSet("prod", "db").policiesOnceArchiversCanStop(),
                Reason.ArchiverRunning,
                "running is Running",
                "Disable its schedule's entry");

        log.addFinalizer(Labels.FINALIZER);
        assertThat(value(ofStatefulSet("prod", "db").policiesOnceArchiversCanStop()))
                .containsExactly("policy");
        assertThat(value(ofStatefulSet("prod", "other").policiesOnceArchiversCanStop()))
                .isEmpty();
    }
}
