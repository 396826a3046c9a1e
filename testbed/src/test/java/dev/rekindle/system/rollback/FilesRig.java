package dev.rekindle.system.rollback;

import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.RollbackPlan;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.NodeRig;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** StatefulSet db on the real node. Its Pods only keep a file, which says whether their volume is the old or the restored one. */
final class FilesRig extends NodeRig {
    /** A Pod that finds no file takes its volume for a new one. It does not start on a volume that says "broken". */
    private static final String DATABASE =
            "[ -e /data/content ] || echo old-$HOSTNAME >/data/content; ! grep broken /data/content || exit 7; "
                    + "cat /data/content >>/data/starts; trap exit TERM; sleep 9999 & wait";

    FilesRig() {
        super(false);
    }

    /** Starts the StatefulSet, with these further fields in its spec, and a Backup that restores this content. */
    void start(int replicas, String spec, String content, String... templates) {
        String mounts = Stream.of(templates)
                .map("{name: %1$s, mountPath: /%1$s}"::formatted)
                .collect(Collectors.joining(", "));
        String claims = Stream.of(templates)
                .map(name -> "{metadata: {name: %s}, spec: %s}".formatted(name, VOLUME))
                .collect(Collectors.joining(", "));
        space.apply("""
                {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: %d, %s selector: {matchLabels: {app: db}},
                 template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, %s, volumeMounts: [%s]}]}}, volumeClaimTemplates: [%s]}}""".formatted(replicas, spec, script(DATABASE), mounts, claims));
        backup(filling("echo " + content + " >/data/content"), "target: {selectedTargetPods: [db-0]}");
        IntStream.range(0, replicas).forEach(ordinal -> space.await(Kind.POD, "db-" + ordinal, Pods::available));
    }

    void rollBack(String name, String rollback) {
        space.apply(
                "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: %s}, spec: {type: Rollback, statefulSetName: db, rollback: {%s}}}"
                        .formatted(name, rollback));
    }

    OpsRequest awaitStage(String name, RollbackPlan.Stage stage) {
        return space.await(
                Kind.OPS_REQUEST,
                name,
                request -> request.status().plan() != null
                        && request.status().plan().rollback().stage() == stage);
    }

    String cleanUpOf(String name) {
        OpsRequest settled = space.await(
                Kind.OPS_REQUEST, name, request -> request.status().ended() && !Records.hasFinalizer(request));
        return Conditions.find(settled.status().conditions(), Conditions.CLEANED_UP)
                .orElseThrow()
                .getMessage();
    }

    String content(String pod) {
        space.await(Kind.POD, pod, Pods::available);
        return space.exec(pod, "cat", "/data/content");
    }

    String volumeOf(String claim) {
        return space.get(Kind.CLAIM, claim).getSpec().getVolumeName();
    }

    String policyOf(String volume) {
        return space.get(Kind.VOLUME, volume).getSpec().getPersistentVolumeReclaimPolicy();
    }

    /** Gives a Pod a finalizer, which keeps the switch waiting for it, or takes that away. */
    void holdPod(String pod, boolean held) {
        space.patch(Kind.POD, pod, "metadata: {finalizers: [%s]}".formatted(held ? "example.com/slow" : ""));
    }
}
