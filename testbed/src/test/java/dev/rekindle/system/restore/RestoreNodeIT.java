package dev.rekindle.system.restore;

import static dev.rekindle.system.rig.ApiRig.ONE_CLAIM;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.testbed.cluster.Image;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RestoreNodeIT {
    @RegisterExtension
    final NodeRig rig = new NodeRig(false);

    /** A Backup and a Restore, both of this name, into a claim of this name. */
    private void restore(String name, String actionSet, String spec) {
        rig.backup(rig.space, name, actionSet, "");
        rig.restore(
                name,
                "backup: {name: %s, namespace: '%%{namespace}'}, %s"
                        .formatted(name, spec.replace("{name: data}", "{name: " + name + "}")));
    }

    private void awaitClaims(String... left) {
        rig.space.until(
                "only the claims " + List.of(left),
                () -> Optional.of(rig.space.list(Kind.CLAIM).stream()
                                .map(Meta::name)
                                .toList())
                        .filter(List.of(left)::equals));
    }

    @Test
    void aFailingAndAnIdleScriptFailByNameWhileAnotherRestoreCompletes() {
        rig.space.apply("{apiVersion: v1, kind: Secret, metadata: {name: account}, stringData: {password: hunter22}}");
        restore(
                "failing",
                rig.filling(
                        "echo half > /data/table; echo \"login with $PASSWORD refused for $DP_BACKUP_NAME\" >&2; exit 7"),
                ONE_CLAIM
                        + ", backoffLimit: 0, env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: account, key: password}}}]");
        restore("idle", rig.filling("mkdir /data/pgdata"), ONE_CLAIM);
        restore("idle-by-design", rig.filling("true"), ONE_CLAIM + ", allowEmptyClaims: true");
        restore("good", rig.filling("echo rows > /data/table"), ONE_CLAIM);

        Restore failed =
                rig.awaitFailure("failing", Reason.JobFailed, "exit code 7", "login with *** refused for failing");
        rig.awaitFailure("idle", Reason.ClaimEmpty, "claim idle holds no data");
        rig.awaitRestore("idle-by-design", Reason.Completed);
        rig.awaitRestore("good", Reason.Completed);

        assertThat(Json.write(failed.status()) + Json.write(rig.space.list(Kind.EVENT)))
                .doesNotContain("hunter22");
        awaitClaims("good", "idle-by-design");
        assertThat(rig.inClaim("good", "cat /claim/table")).isEqualTo("rows");
    }

    @Test
    void cancellingStopsARunningScriptAndRemovesItsHalfFilledClaim() {
        restore("slow", rig.filling("echo half > /data/table; exec sleep 600"), ONE_CLAIM);
        rig.awaitRestore("slow", Reason.JobRunning);
        assertThat(rig.space.list(Kind.POD))
                .as("Pods that a Service would send traffic to")
                .hasSize(1)
                .noneMatch(Pods::available);

        rig.space.patch(Kind.RESTORE, "slow", "spec: {cancel: true}");
        assertThat(rig.awaitSettled("slow").status().phase()).isEqualTo(RestorePhase.Cancelled);
        assertThat(rig.space.list(Kind.POD)).isEmpty();
        awaitClaims();
    }

    @Test
    void everyWaitIsFollowedDownToItsCause() {
        String works = rig.filling("echo rows > /data/table");
        rig.space.apply(
                "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: '%{namespace}'}, provisioner: example.com/absent}");
        restore("no-class", works, ONE_CLAIM.replace("accessModes", "storageClassName: absent, accessModes"));
        restore("no-volume", works, ONE_CLAIM.replace("accessModes", "storageClassName: '%{namespace}', accessModes"));
        restore(
                "no-node",
                works,
                ONE_CLAIM.replace("volumeClaims:", "schedulingSpec: {nodeSelector: {disk: absent}}, volumeClaims:"));
        restore("no-image", PHYSICAL.replace("tools", "'localhost/absent:1'"), ONE_CLAIM);
        restore(
                "no-secret",
                works,
                ONE_CLAIM + ", env: [{name: KEY, valueFrom: {secretKeyRef: {name: absent, key: key}}}]");

        rig.awaitRestore("no-class", Reason.StorageClassMissing, "StorageClass absent");
        rig.awaitRestore("no-volume", Reason.ClaimUnbound, "claim no-volume");
        rig.awaitRestore("no-node", Reason.Unschedulable, "selector");
        rig.awaitRestore("no-image", Reason.ImagePullFailed, "localhost/absent:1");
        rig.awaitRestore("no-secret", Reason.SecretMissing, "absent");

        rig.space.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: full}, spec: {hard: {pods: '0'}}}");
        rig.space.await(
                Kind.of(ResourceQuota.class),
                "full",
                quota -> quota.getStatus() != null
                        && !quota.getStatus().getUsed().isEmpty());
        restore("no-quota", works, ONE_CLAIM);
        rig.awaitRestore("no-quota", Reason.QuotaExceeded, "exceeded quota: full");
        rig.space.delete(Kind.of(ResourceQuota.class), "full");
        rig.awaitRestore("no-quota", Reason.Completed);
    }

    /** The tool is the testbed's stand-in for datasafed, and the repositories are set up by the test. */
    @ParameterizedTest
    @CsvSource({"Mount, datasafed pull table -, stored rows", "Tool, datasafed config, [storage]"})
    @ResourceLock(NodeRig.STANDALONE)
    void aScriptFindsDatasafedItsRepositoryTheKeyAndTheExtras(String access, String command, String fetched) {

        rig.repository("s3", access, "Ready");
        rig.space.apply(
                "{apiVersion: v1, kind: Secret, metadata: {name: repo}, stringData: {datasafed.conf: \"[storage]\\n\", phrase: open sesame}}");
        rig.claim("{name: repo}");
        rig.inClaim(
                "repo",
                "mkdir -p /claim/%s/nightly/main; echo stored rows > /claim/%1$s/nightly/main/table"
                        .formatted(rig.space.name()));
        rig.backup(
                rig.filling(
                                "export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH; { "
                                        + command
                                        + "; echo $DATASAFED_ENCRYPTION_PASS_PHRASE; cat /dp_downward/status_extras; } > /data/seen")
                        // The stand-in, unlike the real tool, needs a C library.
                        .replace(rig.image(Image.SHELL), rig.image(Image.POSTGRES)),
                "backupRepoName: %s, extras: [{slot: '7'}], encryptionConfig: {algorithm: AES-256-CFB, passPhraseSecretKeyRef: {name: repo, key: phrase}}"
                        .formatted(rig.space.name()));
        rig.restore("r", ONE_CLAIM);

        rig.awaitRestore("r", Reason.Completed);
        assertThat(rig.inClaim("data", "cat /claim/seen").lines())
                .containsExactly(fetched, "open sesame", "[{\"slot\":\"7\"}]");
    }

    @Test
    void aLogIsWithheldWhenASecretThatItMayQuoteIsGone() {
        rig.space.apply("{apiVersion: v1, kind: Secret, metadata: {name: account}, stringData: {password: hunter22}}");
        restore(
                "r",
                rig.filling("until [ -e /tmp/go ]; do sleep 0.1; done; echo \"mysql -p$PASSWORD\"; exit 1"),
                ONE_CLAIM
                        + ", backoffLimit: 0, env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: account, key: password}}}]");
        rig.awaitRestore("r", Reason.JobRunning);
        rig.space.delete(Kind.SECRET, "account");
        rig.space.exec(Meta.name(rig.space.list(Kind.POD).get(0)), "touch", "/tmp/go");
        assertThat(Json.write(rig.awaitFailure("r", Reason.JobFailed).status()))
                .doesNotContain("hunter22")
                .contains("could not be read and masked");
    }
}
