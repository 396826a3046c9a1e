package dev.rekindle.system.rig;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.Meta;
import java.util.List;

/** An API rig with the steps of a scale-out. */
public class OpsRig extends ApiRig {

    public void statefulSet(int firstOrdinal) {
        space.apply("""
                apiVersion: apps/v1
                kind: StatefulSet
                metadata: {name: db}
                spec:
                  replicas: 1
                  ordinals: {start: %d}
                  selector: {matchLabels: {app: db}}
                  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}
                  volumeClaimTemplates: [{metadata: {name: data}, spec: %s}]
                """.formatted(firstOrdinal, VOLUME));
    }

    public int replicas() {
        return space.get(Kind.STATEFUL_SET, "db").getSpec().getReplicas();
    }

    /** Adds replicas to StatefulSet db from Backup nightly. */
    public void scaleOut(String name, int replicas, String fromBackup) {
        request(
                name,
                "statefulSetName: db, horizontalScaling: [{scaleOut: {replicaChanges: %d, fromBackup: {name: nightly, %s}}}]"
                        .formatted(replicas, fromBackup));
    }

    /** Scales component db of Cluster shop from Backup nightly. */
    public void scaleComponent(String name, String scaleOut) {
        request(
                name,
                "clusterName: shop, horizontalScaling: [{componentName: db, scaleOut: {%s, fromBackup: {name: nightly}}}]"
                        .formatted(scaleOut));
    }

    public void request(String name, String spec) {
        space.apply(
                "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: %s}, spec: {type: HorizontalScaling, %s}}"
                        .formatted(name, spec));
    }

    /** Plays the StatefulSet controller and the kubelet for one new Pod. */
    public void arrive(String request, String pod) {
        awaitRequest(request, Reason.WaitingForInstances, pod + " does not exist yet");
        pod("{name: " + pod + "}", "data-" + pod);
        markReady(pod);
    }

    public OpsRequest awaitEnd(String name, OpsPhase phase, Reason reason, String... words) {
        awaitRequest(name, reason, words);
        OpsRequest request =
                space.await(Kind.OPS_REQUEST, name, found -> found.status().ended() && !Records.hasFinalizer(found));
        assertThat(request.status().phase()).isEqualTo(phase);
        return request;
    }

    public List<String> restoredClaims() {
        return claims().stream()
                .filter(name ->
                        Meta.label(space.get(Kind.CLAIM, name), Labels.OPS_UID).isPresent())
                .toList();
    }
}
