package dev.rekindle.system.restore;

import static dev.rekindle.system.rig.ApiRig.ONE_CLAIM;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Crds;
import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.ChosenBackup;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.LostCluster;
import dev.rekindle.system.rig.NewClusterRig;
import dev.rekindle.system.rig.Rig;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Requests that name a policy instead of a Backup. */
class PolicyIT {

    private static final String BY_POLICY = "backup: {policyName: policy, namespace: '%{namespace}'}, ";
    private static final String NEWER = "completionTimestamp: '2026-03-05T14:30:00Z'";

    @RegisterExtension
    final NewClusterRig rig = new NewClusterRig();

    @Test
    void latestIsPinnedOnceThoughTheLogGrowsAndANewerBaseCompletes() {
        rig.window(rig.space);
        rig.restore("r", BY_POLICY + "restoreTime: latest, " + ONE_CLAIM);
        Job base = rig.running();
        rig.space.setStatus(Kind.BACKUP, "log", "timeRange: {end: '2026-03-05T16:00:00Z'}");
        rig.backup(rig.space, "newer", PHYSICAL, NEWER);
        rig.start();
        rig.succeed(base);
        Job replay = rig.running();

        assertThat(ApiRig.env(replay))
                .containsEntry("DP_RESTORE_TIME", "2026-03-05T15:00:00Z")
                .containsEntry("DP_BASE_BACKUP_NAME", "base");
        rig.succeed(replay);
        rig.awaitRestore("r", Reason.Completed, "/log to 2026-03-05T15:00:00Z");
        assertThat(rig.dashboard("r", RestorePhase.Completed).toString())
                .contains("\"backupName\":\"log\"", "ends the newest window of policy policy");
        assertThat(rig.rekindle("status", "r").text())
                .contains("Chosen:  Continuous Backup log", "Replay:  stops at 2026-03-05T15:00:00Z");
    }

    @Test
    void theDryRunSaysWhatIsChosenAndATimeWithoutAZoneIsRefusedWithTheCause(@TempDir Path folder) throws IOException {
        rig.window(rig.space);
        String manifest = rig.space.fill(
                "{apiVersion: rekindle.dev/v1alpha1, kind: Restore, metadata: {name: r}, spec: {" + BY_POLICY
                        + "restoreTime: '2026-03-05 15:02:03.456789+01', " + ONE_CLAIM + "}}",
                Map.of());

        Rig.Printed plan = rig.rekindle(
                "plan",
                "-f",
                Files.writeString(folder.resolve("r.yaml"), manifest).toString());
        rig.space.apply(manifest.replace("+01", ""));

        assertThat(plan.text())
                .contains(
                        "would run",
                        "lies in the window 2026-03-05T12:00:00Z to 2026-03-05T15:00:00Z",
                        "base (Full) > log",
                        "stops at 2026-03-05T14:02:03Z",
                        "whole seconds");
        rig.awaitFailure("r", Reason.InvalidSpec, "has no time zone");
        assertThatThrownBy(() ->
                        rig.restore("both", BY_POLICY.replace("policyName", "name: base, policyName") + ONE_CLAIM))
                .hasMessageContaining("exactly one of name and policyName");
    }

    @Test
    void consentOnThePolicyCoversItsBackupsAndNoConsentRevealsNothing() {
        String theirs = BY_POLICY.replace("namespace}", "other}") + ONE_CLAIM;
        rig.restore("before", theirs);
        String withoutBackups = Rig.ready(rig.awaitFailure("before", Reason.ConsentMissing)
                        .status()
                        .conditions())
                .getMessage();
        rig.backup(rig.other, "nightly", PHYSICAL, "");
        rig.consent();
        rig.restore("one-backup-consents", theirs);
        rig.awaitFailure("one-backup-consents", Reason.ConsentMissing, withoutBackups);

        rig.backup(rig.other, "newer", PHYSICAL, NEWER);
        rig.other.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupPolicy, metadata: {name: policy, annotations: {rekindle.dev/allow-restore-to: 'qa, %s'}}, spec: {target: {}, backupMethods: [{name: method}]}}"
                        .formatted(rig.space.name()));
        rig.restore("by-policy", theirs);
        rig.restore(
                "by-name",
                "backup: {name: newer, namespace: '%{other}'}, " + ONE_CLAIM.replace("{name: data}", "{name: second}"));

        assertThat(rig.running(2))
                .allSatisfy(job -> assertThat(ApiRig.env(job)).containsEntry("DP_BACKUP_NAME", "newer"));
    }

    @Test
    void everyReplicaOfAScaleOutGetsTheOneBackupThatWasChosen() {
        rig.statefulSet(0);
        rig.window(rig.space);
        rig.request(
                "grow",
                "statefulSetName: db, horizontalScaling: [{scaleOut: {replicaChanges: 2, fromBackup: {policyName: policy}}}]");
        List<Job> jobs = rig.running(2);
        rig.backup(rig.space, "newer", PHYSICAL, NEWER);
        rig.start();
        jobs.forEach(rig::succeed);
        rig.arrive("grow", "db-1");
        rig.arrive("grow", "db-2");

        OpsRequest request = rig.awaitEnd("grow", OpsPhase.Succeed, Reason.Completed);
        assertThat(request.status().plan().choices())
                .singleElement()
                .satisfies(choice ->
                        assertThat(choice.explanation()).contains("Backup base", "only if it is given a time"));
        assertThat(rig.space.list(Kind.RESTORE))
                .map(restore -> restore.getSpec().backup().name())
                .containsExactly("base", "base");
        assertThat(request.getSpec()
                        .horizontalScaling()
                        .get(0)
                        .scaleOut()
                        .fromBackup()
                        .policyName())
                .isEqualTo("policy");
    }

    @Test
    void aLostClusterComesBackToTheLatestMomentOfAPolicyThatIsGone() {
        rig.window(rig.space);
        Stream.of("log", "base").forEach(backup -> rig.describe(rig.space, backup, 1));
        LostCluster.request(rig.space, "back", "shop", "backupPolicyName: policy, restorePointInTime: latest");
        Job base = rig.running();
        rig.space.setStatus(Kind.BACKUP, "log", "timeRange: {end: '2026-03-05T16:00:00Z'}");
        rig.succeed(base);
        Job replay = rig.running();
        rig.succeed(replay);
        rig.runCluster();

        assertThat(ApiRig.env(replay)).containsEntry("DP_RESTORE_TIME", "2026-03-05T15:00:00Z");
        assertThat(rig.awaitEnd("back", OpsPhase.Succeed, Reason.Completed)
                        .status()
                        .plan()
                        .choices())
                .map(ChosenBackup::backupName)
                .containsExactly("log");
    }

    @Test
    void anEndedRestoreIsDeletedAfterItsTimeToLiveAndItsClaimStays() {
        rig.backup(PHYSICAL, "");
        rig.restore("brief", "ttlSecondsAfterFinished: 0, " + ONE_CLAIM);
        rig.restore("kept", "backup: {name: absent, namespace: '%{namespace}'}, ttlSecondsAfterFinished: 3600");
        rig.awaitFailure("kept", Reason.BackupNotFound);
        rig.succeed(rig.running());

        rig.awaitGone(Kind.RESTORE, "brief");
        assertThat(rig.claims()).containsExactly("data");
        assertThat(rig.space.find(Kind.RESTORE, "kept")).isPresent();
        rig.space.patch(Kind.RESTORE, "kept", "spec: {ttlSecondsAfterFinished: 2}");
        rig.awaitGone(Kind.RESTORE, "kept");
    }

    @Test
    void kubectlShowsTheStateFirstAndTheAgeLast() {
        Map<String, List<String>> columns = Stream.concat(Crds.own().stream(), Crds.standalone().stream())
                .map(yaml -> Json.readYaml(yaml, JsonNode.class))
                .collect(toMap(
                        crd -> crd.at("/spec/names/kind").asString(),
                        crd -> crd.at("/spec/versions/0/additionalPrinterColumns")
                                .findValuesAsString("name")));

        assertThat(columns.get("Restore")).startsWith("Phase", "Reason", "Backup", "Policy");
        assertThat(columns.get("Backup")).startsWith("Status", "Policy", "Method", "Until");
        assertThat(columns.values()).allMatch(names -> names.isEmpty() || names.indexOf("Age") == names.size() - 1);
    }
}
