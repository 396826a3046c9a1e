package dev.rekindle.system.restore;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.AdmissionBlock;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.OpsRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.system.rig.SharedCluster;
import dev.rekindle.system.rig.SilentProxy;
import dev.rekindle.testbed.Space;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.rbac.PolicyRule;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.net.URI;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A Restore that cannot go on names what holds it up now, and nothing of ours is in the way of a second try. */
class BlockerIT {
    private static final String EXEC = "backupType: Full, restore: {postReady: [{exec: {command: [load]}}]}";

    @RegisterExtension
    final OpsRig rig = new OpsRig();

    @Test
    void theBlockerIsThePresentOne() {
        rig.backup(ApiRig.PHYSICAL, "");
        rig.start();
        try (AdmissionBlock block = new AdmissionBlock(rig.space, "persistentvolumeclaims")) {
            block.saying("rule 1 wants a cost centre");
            rig.restore("r", ApiRig.ONE_CLAIM);
            rig.awaitRestore("r", Reason.ApiError, "rule 1");

            block.saying("rule 2 wants a cost centre");
            rig.awaitRestore("r", Reason.ApiError, "rule 2");
        }
        rig.succeed(rig.running());
        rig.awaitRestore("r", Reason.Completed);
    }

    /** With the chart's rights, less those for the API groups. */
    private void startWithout(String... groups) {
        List<PolicyRule> rules = rig.shared.client.rbac().clusterRoleBindings().list().getItems().stream()
                .filter(binding -> binding.getSubjects().stream()
                        .anyMatch(subject -> subject.getName().equals(SharedCluster.OPERATORS)))
                .flatMap(
                        binding -> rig
                                .shared
                                .client
                                .rbac()
                                .clusterRoles()
                                .withName(binding.getRoleRef().getName())
                                .get()
                                .getRules()
                                .stream())
                .filter(rule -> Collections.disjoint(rule.getApiGroups(), List.of(groups)))
                .toList();
        rig.space.apply("""
                {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: '%%{namespace}'}, rules: %s}
                ---
                {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: '%%{namespace}'},
                 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: '%%{namespace}'}, subjects: [{kind: Group, name: '%%{namespace}'}]}""".formatted(Json.write(rules)));
        Config limited = rig.shared.as("operator", rig.space.name());
        try (KubernetesClient client = Space.connect(limited)) {
            Awaitility.await()
                    .ignoreException(KubernetesClientException.class)
                    .until(() -> new Space(client, rig.space.name())
                            .list(Kind.RESTORE)
                            .isEmpty());
        }
        CompletableFuture<Void> started = CompletableFuture.runAsync(() -> rig.start(limited));
        rig.space
                .until("the operator to be ready", () -> Optional.of(started).filter(CompletableFuture::isDone))
                .join();
    }

    @Test
    void onlyTheWorkThatNeedsAForbiddenKindWaits() {
        startWithout("snapshot.storage.k8s.io", "gateway.networking.k8s.io", "postgresql.cnpg.io");
        rig.backup(
                rig.space,
                "snap",
                ApiRig.PHYSICAL,
                "backupMethod: {name: m, snapshotVolumes: true, targetVolumes: {volumes: [data]}}, actions: [{name: a, volumeSnapshots: [{name: s, volumeName: data}]}]");
        rig.backup(rig.other, "nightly", ApiRig.PHYSICAL, "");
        rig.consent();

        rig.restore(
                "from-snapshot",
                "backup: {name: snap, namespace: '%{namespace}'}, "
                        + ApiRig.ONE_CLAIM.replace("{name: data}", "{name: other}"));
        rig.restore("from-files", "backup: {name: nightly, namespace: '%{other}'}, " + ApiRig.ONE_CLAIM);

        rig.awaitRestore("from-snapshot", Reason.ApiError, "volumesnapshots", "forbidden");
        rig.succeed(rig.running());
        rig.awaitRestore("from-files", Reason.Completed);
        assertThat(Rig.http(rig.operator.probePort(), "/readyz").statusCode()).isEqualTo(200);
    }

    /** The bound of a minute is checked on played time, in ReflectorTest. */
    @Test
    @Tag("long")
    @Tag("own-crds")
    void connectionsThatDieWithoutAResetAreReplaced() {
        rig.backup(ApiRig.PHYSICAL, "");
        try (SilentProxy proxy = new SilentProxy(URI.create(rig.shared.config().getMasterUrl()))) {
            rig.start(new ConfigBuilder(rig.shared.config())
                    .withMasterUrl(proxy.url())
                    .build());
            rig.restore("r", ApiRig.ONE_CLAIM);
            Job job = rig.running();
            rig.awaitRestore("r", Reason.WaitingForPod);

            proxy.silenceConnections();
            rig.succeed(job);

            rig.awaitRestore("r", Reason.Completed);
            rig.stop();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "execAction: {target: {podSelector: {matchLabels: {%s}}}}",
                "jobAction: {target: {podSelector: {strategy: All, matchLabels: {%s}}}}"
            })
    void aStepForEveryPodOfAComponentWaitsForAllItsReplicas(String action) {
        rig.backup(action.startsWith("exec") ? EXEC : ApiRig.LOGICAL, "");
        rig.cluster("replicas: 3, serviceVersion: 15.4.0", "");
        List.of("shop-db-1", "shop-db-2").forEach(pod -> rig.space.delete(Kind.POD, pod));
        rig.start();

        rig.restore("r", "readyConfig: {" + action.formatted("app.kubernetes.io/instance: shop") + "}");

        rig.awaitRestore("r", Reason.TargetPodNotReady, "Component shop-db", "1 of its 3 Pods");
        assertThat(rig.space.list(Kind.JOB)).isEmpty();
        rig.settle();
        rig.running(3).forEach(rig::succeed);
        rig.awaitRestore("r", Reason.Completed);
    }

    @Test
    void aStepWaitsForAStatefulSetsReplicasUnlessItNamesOnePod() {
        rig.backup(EXEC, "");
        rig.statefulSet(0);
        rig.space.patch(Kind.STATEFUL_SET, "db", "spec: {replicas: 2}");
        rig.pod("{name: db-0, labels: {app: db, statefulset.kubernetes.io/pod-name: db-0}}", "live");
        rig.markReady("db-0");
        rig.start();

        rig.restore("all", "readyConfig: {execAction: {target: {podSelector: {matchLabels: {app: db}}}}}");
        rig.restore(
                "one",
                "readyConfig: {execAction: {target: {podSelector: {matchLabels: {app: db, statefulset.kubernetes.io/pod-name: db-0}}}}}");

        rig.awaitRestore("all", Reason.TargetPodNotReady, "StatefulSet db", "1 of its 2 Pods");
        rig.succeed(rig.running());
        rig.awaitRestore("one", Reason.Completed);
    }

    @Test
    void aLoadSkipsAVolumeThatThePodLacksWithAWarning() {
        rig.backup(
                "backupType: Full, restore: {postReady: [{job: {image: tools, command: [load], runOnTargetPodNode: true}}]}",
                "");
        rig.space.apply(
                "{apiVersion: v1, kind: Pod, metadata: {name: db-0, labels: {app: db}}, spec: {nodeName: node, containers: [{name: db, image: db}], volumes: [{name: data, persistentVolumeClaim: {claimName: live}}]}}");
        rig.markReady("db-0");
        rig.start();

        rig.restore(
                "r",
                "readyConfig: {jobAction: {target: {podSelector: {matchLabels: {app: db}}, volumeMounts: [{name: data, mountPath: /data}, {name: tls, mountPath: /tls}]}}}");

        rig.succeed(rig.running());
        rig.awaitRestore("r", Reason.Completed);
        rig.awaitEvents("r", "VolumeSkipped");
    }

    @Test
    void aLoadThatReadsAnUnknownPortGetsAWarning() {
        rig.backup("backupType: Full, restore: {postReady: [{job: {image: tools, command: [load, $DP_DB_PORT]}}]}", "");
        rig.space.apply(
                "{apiVersion: v1, kind: Pod, metadata: {name: db-0, labels: {app: db}}, spec: {nodeName: node, containers: [{name: db, image: db}]}}");
        rig.markReady("db-0");
        rig.start();

        rig.restore("r", "readyConfig: {jobAction: {target: {podSelector: {matchLabels: {app: db}}}}}");

        rig.awaitEvents("r", "PortUnknown");
    }

    @Test
    void aFailedJobLetsGoOfAClaimThatIsDeletedAndAnyOtherHolderIsNamed() {
        rig.backup(ApiRig.PHYSICAL, "");
        rig.claim("{name: data}");
        rig.start();
        rig.restore("r", "overwriteExistingClaims: true, " + ApiRig.ONE_CLAIM);
        Job job = rig.running();
        rig.fail(job);
        rig.awaitFailure("r", Reason.JobFailed);
        rig.pod("{name: bystander}", "data");
        rig.start();
        assertThat(rig.space.find(Kind.JOB, Meta.name(job)))
                .as("kept for its log")
                .isPresent();

        rig.space.delete(Kind.CLAIM, "data");

        rig.awaitGone(Kind.JOB, Meta.name(job));
        rig.restore("again", ApiRig.ONE_CLAIM);
        rig.awaitRestore("again", Reason.ClaimExists, "Pod bystander");
    }

    @Test
    void aClaimThatNoJobTouchedIsNotCalledOverwritten() {
        rig.backup(ApiRig.PHYSICAL, "");
        List.of("data-0", "data-1").forEach(name -> rig.claim("{name: " + name + "}"));
        rig.start();
        rig.restore("r", "overwriteExistingClaims: true, " + ApiRig.claims(2, "Serial"));

        rig.fail(rig.running());

        assertThat(Conditions.find(
                                rig.awaitFailure("r", Reason.JobFailed).status().conditions(), Conditions.CLEANED_UP)
                        .orElseThrow()
                        .getMessage())
                .contains("data-0", "may be partly overwritten")
                .doesNotContain("data-1");
    }
}
