package dev.rekindle.dp.backup.plan;

import static dev.rekindle.dp.backup.plan.PlannerInputs.NOON;
import static dev.rekindle.dp.backup.plan.PlannerInputs.actionSetWith;
import static dev.rekindle.dp.backup.plan.PlannerInputs.assertRefused;
import static dev.rekindle.dp.backup.plan.PlannerInputs.assertWaits;
import static dev.rekindle.dp.backup.plan.PlannerInputs.nightly;
import static dev.rekindle.dp.backup.plan.PlannerInputs.policyWith;
import static dev.rekindle.dp.backup.plan.PlannerInputs.repoWith;
import static dev.rekindle.dp.backup.plan.PlannerInputs.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BackupPlannerTest {
    private static final String ONE_TARGET = "target: {DB_PODS}";
    private static final List<Pod> TWO_PODS = List.of(readyPod("db-1"), readyPod("db-0"));

    private static Pod readyPod(String name) {
        return Json.readYaml(
                "{metadata: {name: %s, labels: {app: db}}, status: {conditions: [{type: Ready, status: 'True'}]}}"
                        .formatted(name),
                Pod.class);
    }

    private static Recipe recipe(String policyFields) {
        BackupPolicy policy = policyWith("backupMethods: [{name: dump, actionSetName: scripts}], " + policyFields);
        BackupRepo repo = repoWith("name: store", "pathPrefix: /east/", "backupPVCName: pvc-store");
        return new Recipe(
                policy,
                policy.getSpec().backupMethods().get(0),
                actionSetWith("backup: {backupData: SCRIPT, preBackup: [{job: SCRIPT}]}"),
                repo);
    }

    private static Verdict<BackupStatus> start(String policyFields, List<Pod> pods) {
        return BackupPlanner.start(nightly("", ""), recipe(policyFields), pods, List.of(), NOON);
    }

    @Test
    void aMissingPolicyOrMethodIsRefusedByName() {
        assertRefused(
                BackupPlanner.method("dump", "policy", Optional.empty()),
                Reason.InvalidSpec,
                "BackupPolicy policy does not exist");
        assertRefused(
                BackupPlanner.method(
                        "wal", "policy", Optional.of(recipe(ONE_TARGET).policy())),
                Reason.InvalidSpec,
                "has no method wal. It has: dump.");
    }

    @Test
    void aFaultyMethodStopsOnlyItsOwnBackups() {
        Optional<BackupPolicy> policy =
                Optional.of(policyWith("backupMethods: [{name: good, target: {DB_PODS}}, {name: bad}]"));

        assertThat(value(BackupPlanner.method("good", "policy", policy)).name()).isEqualTo("good");
        assertRefused(
                BackupPlanner.method("bad", "policy", policy),
                Reason.InvalidSpec,
                "cannot be used. Method bad needs a target");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            backupType: Incremental, backup: {backupData: SCRIPT}  | ``                     | UnsupportedField  | backupType Incremental
            backupType: Differential, backup: {backupData: SCRIPT} | ``                     | UnsupportedField  | backupType Differential
            backupType: Weekly, backup: {backupData: SCRIPT}       | ``                     | InvalidSpec       | ActionSet scripts cannot be used
            restore: {prepareData: SCRIPT}                         | ``                     | ActionSetNotFound | has no backup.backupData
            backup: {backupData: SCRIPT}                           | parentBackupName: old  | UnsupportedField  | parentBackupName
            backup: {backupData: SCRIPT}                           | retentionPeriod: soon  | InvalidSpec       | retentionPeriod "soon"
            backup: {backupData: SCRIPT}                           | parameters: [{name: jobs, value: x}] | InvalidParameters | Parameter jobs
            backupType: Continuous, backup: {backupData: SCRIPT, preBackup: [{job: SCRIPT}]}  | `` | UnsupportedField | around a Continuous script
            backupType: Continuous, backup: {backupData: SCRIPT, postBackup: [{job: SCRIPT}]} | `` | UnsupportedField | around a Continuous script
            """)
    void aSettingThatWouldBeIgnoredIsRefusedByName(String actionSet, String spec, Reason reason, String words) {
        Backup.Spec backup = Json.readYaml("{" + spec + "}", Backup.Spec.class);

        assertRefused(
                BackupPlanner.actionSet(backup, recipe(ONE_TARGET).method(), Optional.of(actionSetWith(actionSet))),
                reason,
                words);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Full", "Selective", "Continuous"})
    void aSupportedTypeIsTakenUnlessItsMethodTakesSnapshots(String type) {
        Optional<ActionSet> actionSet =
                Optional.of(actionSetWith("backupType: %s, backup: {backupData: SCRIPT}".formatted(type)));
        Backup.Spec spec = nightly("", "").getSpec();
        BackupMethod snapshots = Json.readYaml("{name: snap, snapshotVolumes: true}", BackupMethod.class);

        assertThat(actionSet)
                .containsSame(
                        value(BackupPlanner.actionSet(spec, recipe(ONE_TARGET).method(), actionSet)));
        assertRefused(BackupPlanner.actionSet(spec, snapshots, actionSet), Reason.UnsupportedField, "snapshotVolumes");
    }

    @Test
    void aBackupStartsWithItsFolderItsPodAndItsActions() {
        BackupStatus status = value(start(ONE_TARGET + ", pathPrefix: /shop//db", TWO_PODS));

        assertThat(status.phase()).isEqualTo(Backup.RUNNING);
        assertThat(status.path()).isEqualTo("/east/prod/shop/db/nightly");
        assertThat(status.backupRepoName()).isEqualTo("store");
        assertThat(status.persistentVolumeClaimName()).isEqualTo("pvc-store");
        assertThat(status.target().selectedTargetPods()).containsExactly("db-0");
        assertThat(status.targets()).isEmpty();
        assertThat(status.actions())
                .extracting(BackupAction::name)
                .containsExactly("dp-prebackup-0-0", "dp-backup-0", "dp-record");
    }

    @Test
    void eachPodOfANamedTargetGetsItsOwnFolder() {
        Backup backup = nightly("", "");
        backup.setStatus(value(start(
                "targets: [{name: all, podSelector: {strategy: All, matchLabels: {app: db}}}, {name: one, DB_PODS}]",
                TWO_PODS)));

        assertThat(backup.status().target()).isNull();
        assertThat(Copy.of(backup.status().targets()))
                .extracting(copy -> copy.path(backup))
                .containsExactly(
                        "/east/prod/nightly/all/db-0", "/east/prod/nightly/all/db-1", "/east/prod/nightly/one");
    }

    @Test
    void aBackupWaitsForAPod() {
        assertWaits(start(ONE_TARGET, List.of()), Reason.TargetPodNotReady, "app=db");
    }

    @Test
    void aFolderThatWouldContainAnotherBackupIsRefusedWithoutWaitingForAPod() {
        Backup inside = nightly("", "backupRepoName: store, path: /east/prod/nightly/older");
        inside.getMetadata().setName("older");

        assertRefused(
                BackupPlanner.start(nightly("", ""), recipe(ONE_TARGET), List.of(), List.of(inside), NOON),
                Reason.NameTaken,
                "/east/prod/nightly",
                "Backup older");
    }

    @Test
    void anUnreadableTimeoutIsRefused() {
        Backup backup = nightly("annotations: {rekindle.dev/backup-timeout: soon}", "");

        assertRefused(
                BackupPlanner.start(backup, recipe(ONE_TARGET), TWO_PODS, List.of(), NOON),
                Reason.InvalidSpec,
                "backup-timeout is \"soon\"");
    }

    @Test
    void theLimitOnJobsCountsEveryStepOfEveryPod() {
        String everyPod = "target: {podSelector: {strategy: All, matchLabels: {app: db}}}";
        List<Pod> pods = IntStream.range(0, 257)
                .mapToObj(index -> readyPod("db-" + index))
                .toList();

        assertThat(start(everyPod, pods.subList(0, 256)).obstacle()).isEmpty();
        assertRefused(start(everyPod, pods), Reason.LimitExceeded, "needs 514 Jobs", "limit is 512");
    }

    @Test
    void aNameThatIsTooLongForALabelIsLeftOut() {
        Recipe recipe = recipe(ONE_TARGET);
        Backup backup = nightly("", "");
        assertThat(BackupPlanner.labels(backup, recipe))
                .isEqualTo(Map.of(
                        Labels.BACKUP_TYPE, "Full", Labels.BACKUP_POLICY, "policy", Labels.BACKUP_REPO, "store"));

        recipe.repo().getMetadata().setName("r".repeat(64));
        assertThat(BackupPlanner.labels(backup, recipe)).containsOnlyKeys(Labels.BACKUP_TYPE, Labels.BACKUP_POLICY);
    }
}
