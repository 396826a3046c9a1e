package dev.rekindle.system.jobs;

import static dev.rekindle.system.rig.ShippedBackups.claim;
import static dev.rekindle.system.rig.ShippedBackups.from;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.Needs;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.demo.Databases;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** An admission policy stands in for a mesh. It puts a proxy container that never ends first in each Job's Pod. */
@ResourceLock(NodeRig.STANDALONE)
@Needs(Needs.Need.NATIVE_CLUSTER)
class MeshNodeIT {
    @RegisterExtension
    final NodeRig rig = new NodeRig();

    private final ShippedBackups shipped = new ShippedBackups(rig);

    private void injectProxies() {
        rig.space.apply("""
                apiVersion: admissionregistration.k8s.io/v1beta1
                kind: MutatingAdmissionPolicy
                metadata: {name: '%{namespace}'}
                spec:
                  reinvocationPolicy: Never
                  matchConstraints:
                    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: '%{namespace}'}}
                    objectSelector: {matchExpressions: [{key: job-name, operator: Exists}]}
                    resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
                  mutations:
                    - patchType: JSONPatch
                      jsonPatch:
                        expression: >-
                          [JSONPatch{op: "add", path: "/spec/containers/0", value: Object.spec.containers{name: "proxy",
                          image: "%{image}", command: ["sh", "-c", "trap exit TERM; sleep 3600 & wait"]}}]
                ---
                {apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicyBinding, metadata: {name: '%{namespace}'},
                 spec: {policyName: '%{namespace}'}}""", Map.of("image", rig.image(Image.SHELL)));
        Pod trial = Json.readYaml(
                "{metadata: {name: trial, labels: {job-name: any}}, spec: {containers: [{name: any, image: any}]}}",
                Pod.class);
        rig.space.until(
                "the policy to be in force",
                () -> Optional.of(rig.shared
                                .client
                                .pods()
                                .inNamespace(rig.space.name())
                                .resource(trial)
                                .dryRun()
                                .create())
                        .filter(pod -> pod.getSpec().getContainers().size() == 2));
    }

    private void awaitNoJobPods() {
        rig.space.until(
                "the Jobs' Pods to go",
                () -> Optional.of(rig.space
                                .all(Kind.POD)
                                .withLabel("job-name")
                                .list()
                                .getItems())
                        .filter(List::isEmpty));
    }

    @Test
    void theScriptsEndDecidesEachJobAndItsPodGoes() {
        injectProxies();
        shipped.repository("storageProviderRef: pvc, volumeCapacity: 1Gi");
        shipped.startShop();
        Databases databases = rig.databases();
        rig.space.apply(ShippedBackups.actionSets());
        shipped.policy("statefulset.kubernetes.io/pod-name: shop-0", "postgres", "1s");
        rig.backup(rig.space, "bad", rig.filling("echo no such table >&2; exit 7"), "");
        rig.restore("bad", from("bad") + claim("bad"));

        Backup backup = databases.backUp("physical", "shop", "physical");
        rig.restore("copy", from("physical") + claim("data-copy-0"));
        rig.awaitRestore("copy", Reason.Completed);
        databases.apply("shard.yaml", Map.of("shard", "copy"));

        assertThat(backup.status().timeRange()).isNotNull();
        assertThat(databases.rows("copy-0")).isEqualTo(databases.rows("shop-0"));
        rig.awaitFailure("bad", Reason.JobFailed, "exit code 7", "no such table");
        awaitNoJobPods();

        rig.space.delete(Kind.BACKUP, "physical");
        rig.awaitGone(Kind.BACKUP, "physical");
        awaitNoJobPods();
    }
}
