package dev.rekindle.dp.backup.plan;

import static dev.rekindle.dp.backup.plan.PlannerInputs.assertRefused;
import static dev.rekindle.dp.backup.plan.PlannerInputs.assertWaits;
import static dev.rekindle.dp.backup.plan.PlannerInputs.nightly;
import static dev.rekindle.dp.backup.plan.PlannerInputs.policyWith;
import static dev.rekindle.dp.backup.plan.PlannerInputs.repoWith;
import static dev.rekindle.dp.backup.plan.PlannerInputs.value;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.Secret;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;

class RepositoriesTest {
    private static final String IS_DEFAULT = "annotations: {dataprotection.kubeblocks.io/is-default-repo: 'true'}";
    private static final String BROKEN =
            "conditions: [{status: 'True', message: Fine.}, {status: 'False', message: No bucket.}]";

    private static BackupRepo readyRepo(String metadata) {
        return repoWith(metadata, "", "phase: Ready");
    }

    private static Verdict<String> choose(Backup backup, String policy, BackupRepo... repos) {
        return Repositories.choose(backup, policyWith(policy), List.of(repos)).map(Meta::name);
    }

    @Test
    void theStatusOutranksTheLabelWhichOutranksThePolicyWhichOutranksTheDefault() {
        BackupRepo[] repos = {
            readyRepo("name: of-status"),
            readyRepo("name: of-label"),
            readyRepo("name: of-policy"),
            readyRepo("name: default, " + IS_DEFAULT)
        };
        String label = "labels: {dataprotection.kubeblocks.io/backup-repo-name: of-label}";
        String policy = "backupRepoName: of-policy";

        assertThat(value(choose(nightly(label, "backupRepoName: of-status"), policy, repos)))
                .isEqualTo("of-status");
        assertThat(value(choose(nightly(label, ""), policy, repos))).isEqualTo("of-label");
        assertThat(value(choose(nightly("", ""), policy, repos))).isEqualTo("of-policy");
        assertThat(value(choose(nightly("", ""), "", repos))).isEqualTo("default");
    }

    @Test
    void aMissingRepositoryIsNotReplacedByTheDefault() {
        assertRefused(
                choose(nightly("", ""), "backupRepoName: gone", readyRepo("name: default, " + IS_DEFAULT)),
                Reason.RepositoryNotFound,
                "BackupRepo gone does not exist");
    }

    @Test
    void thereMustBeExactlyOneDefault() {
        assertRefused(
                choose(nightly("", ""), "", readyRepo("name: a, " + IS_DEFAULT.replace("true", "false"))),
                Reason.RepositoryNotFound,
                "0 are annotated");
        assertRefused(
                choose(nightly("", ""), "", readyRepo("name: a, " + IS_DEFAULT), readyRepo("name: b, " + IS_DEFAULT)),
                Reason.RepositoryNotFound,
                "2 are annotated");
    }

    @Test
    void aNewBackupWaitsForARepositoryAndIsRefusedByOneThatFailedOrIsBeingDeleted() {
        Backup backup = nightly("", "");
        String policy = "backupRepoName: store";

        assertWaits(
                choose(backup, policy, repoWith("name: store", "", "phase: PreChecking, " + BROKEN)),
                Reason.RepositoryNotReady,
                "store to be Ready. No bucket.");
        assertRefused(
                choose(backup, policy, repoWith("name: store", "", "phase: Failed, " + BROKEN)),
                Reason.RepositoryNotReady,
                "store is Failed",
                "No bucket.");
        assertRefused(
                choose(backup, policy, repoWith("name: store, deletionTimestamp: now", "", "phase: Deleting")),
                Reason.RepositoryNotReady,
                "store is Deleting");
    }

    @Test
    void aBackupThatHasStartedKeepsItsRepositoryWhateverItsPhase() {
        assertThat(value(
                        choose(nightly("", "backupRepoName: store"), "", repoWith("name: store", "", "phase: Failed"))))
                .isEqualTo("store");
    }

    @Test
    void aRecreatedRepositoryGetsTheSameClaimAndAnExistingNameIsKept() {
        assertThat(Repositories.named(repoWith("name: store, uid: second", "", ""), "Ready", List.of()))
                .extracting(BackupRepo.State::backupPVCName, BackupRepo.State::toolConfigSecretName)
                .containsExactly("pvc-store", null);
        assertThat(Repositories.named(repoWith("name: store", "accessMethod: Tool", ""), "Ready", List.of()))
                .extracting(BackupRepo.State::backupPVCName, BackupRepo.State::toolConfigSecretName)
                .containsExactly(null, "tool-config-store");
        assertThat(Repositories.named(repoWith("name: store", "", "backupPVCName: older"), "Ready", List.of())
                        .backupPVCName())
                .isEqualTo("older");
    }

    @Test
    void theClaimHasNoOwnerSoThatBackupsOutliveTheRepository() {
        PersistentVolumeClaim claim = Repositories.claim(
                repoWith(
                        "name: store",
                        "volumeCapacity: 5Gi, config: {storageClassName: nfs, accessMode: ReadWriteMany}",
                        "backupPVCName: pvc-store"),
                "prod");

        assertThat(ObjectKey.of(claim)).isEqualTo(new ObjectKey("prod", "pvc-store"));
        assertThat(claim.getMetadata().getOwnerReferences()).isEmpty();
        assertThat(claim.getSpec())
                .isEqualTo(Json.readYaml(
                        "{storageClassName: nfs, accessModes: [ReadWriteMany], resources: {requests: {storage: 5Gi}}}",
                        PersistentVolumeClaimSpec.class));
    }

    @Test
    void anEmptyAccessModeIsTheDefault() {
        BackupRepo repo = repoWith("name: store", "volumeCapacity: 5Gi, config: {accessMode: ''}", "");

        assertThat(Repositories.claim(repo, "prod").getSpec().getAccessModes()).containsExactly("ReadWriteOnce");
    }

    @Test
    void theConfigurationSecretIsOwnedSoThatCredentialsGoWithTheRepository() {
        Secret secret = Repositories.toolConfig(
                repoWith("name: store, uid: repo-uid", "accessMethod: Tool", "toolConfigSecretName: config"),
                "prod",
                "[storage]");

        assertThat(ObjectKey.of(secret)).isEqualTo(new ObjectKey("prod", "config"));
        assertThat(Meta.controlledBy(secret, "repo-uid")).isTrue();
        assertThat(Base64.getDecoder().decode(secret.getData().get("datasafed.conf")))
                .asString(UTF_8)
                .isEqualTo("[storage]");
    }
}
