package dev.rekindle.ops.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ClusterCopyTest {
    private static final ObjectKey BACKUP = new ObjectKey("prod", "nightly");

    private static JsonNode yaml(String text) {
        return Json.readYaml(text, JsonNode.class);
    }

    private static Verdict<ClusterCopy> copy(String snapshot) {
        return ClusterCopy.of(BACKUP, snapshot, new ObjectKey("dev", "new"));
    }

    @Test
    void keepsWhatItDoesNotKnowDropsWhatWasTheOldOnesAndRefersToItself() {
        ClusterCopy copy = ((Verdict.Go<ClusterCopy>) copy(yaml("""
                metadata:
                  name: old
                  namespace: prod
                  uid: gone
                  annotations: {team: a, kubeblocks.io/restore-from-backup: '{}', argocd.argoproj.io/tracking-id: x}
                status: {phase: Running}
                spec:
                  future: {name: old}
                  terminationPolicy: WipeOut
                  restore: {source: {name: earlier}}
                  services:
                    - {name: public, spec: {type: LoadBalancer}}
                    - {name: node, spec: {type: NodePort, clusterIP: 10.0.0.1, ports: [{port: 1, nodePort: 30001}], selector: {app.kubernetes.io/instance: old}}}
                  componentSpecs:
                    - name: db
                      stop: true
                      tls: true
                      offlineInstances: [old-db-1]
                      volumeClaimTemplates: [{name: data, annotations: {apps.kubeblocks.io/restore-pitr: x}, spec: {dataSourceRef: {kind: Backup, name: b}}}]
                      instances:
                        - name: big
                          schedulingPolicy:
                            affinity:
                              podAntiAffinity:
                                requiredDuringSchedulingIgnoredDuringExecution:
                                  - namespaces: [prod, other]
                                    labelSelector:
                                      matchLabels: {app.kubernetes.io/instance: old, workloads.kubeblocks.io/instance: old-db, tier: old}
                                      matchExpressions: [{key: app.kubernetes.io/instance, operator: In, values: [old, older]}]
                """).toString())).value();

        assertThat((JsonNode) copy.tree()).isEqualTo(yaml("""
                apiVersion: apps.kubeblocks.io/v1
                kind: Cluster
                metadata: {name: new, namespace: dev, annotations: {team: a}}
                spec:
                  future: {name: old}
                  terminationPolicy: Delete
                  services:
                    - {name: node, spec: {type: NodePort, ports: [{port: 1}], selector: {app.kubernetes.io/instance: new}}}
                  componentSpecs:
                    - name: db
                      tls: true
                      offlineInstances: [new-db-1]
                      volumeClaimTemplates: [{name: data, annotations: {}, spec: {}}]
                      instances:
                        - name: big
                          schedulingPolicy:
                            affinity:
                              podAntiAffinity:
                                requiredDuringSchedulingIgnoredDuringExecution:
                                  - namespaces: [dev, other]
                                    labelSelector:
                                      matchLabels: {app.kubernetes.io/instance: new, workloads.kubeblocks.io/instance: new-db, tier: old}
                                      matchExpressions: [{key: app.kubernetes.io/instance, operator: In, values: [new, older]}]
                """));
        assertThat(copy.warnings())
                .satisfiesExactly(
                        warning -> assertThat(warning).contains("WipeOut"),
                        warning -> assertThat(warning).contains("LoadBalancer service public"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "hunter2",
                "[]",
                "{}",
                "{\"apiVersion\": \"apps.kubeblocks.io/v1alpha1\", \"spec\": {}}",
                "{\"spec\": {\"componentSpecs\": [{\"name\": \"db\", \"replicas\": \"hunter2\"}]}}",
                "{\"spec\": {\"componentSpecs\": [null]}}"
            })
    void aSnapshotThatIsNoClusterIsRefusedWithoutBeingQuoted(String snapshot) {
        Problem problem = copy(snapshot).obstacle().orElseThrow();

        assertThat(problem.reason()).isEqualTo(Reason.SnapshotMissing);
        assertThat(problem.message()).doesNotContain("hunter2");
    }
}
