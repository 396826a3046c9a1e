package dev.rekindle.dp.backup.internal;

import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/**
 * The Pods of a Continuous Backup's namespace, as one fresh read shows them. The archivers' Pods are among them, and so
 * are the database's.
 */
record ArchiverPods(String backupUid, List<Pod> all) {
    /** A Pod that outlives its grace period by this much is on a node that does not answer. */
    private static final Duration STRANDED = Duration.ofSeconds(30);

    static Uni<ArchiverPods> read(Pass pass, Backup backup) {
        String uid = Meta.uid(backup);
        Predicate<JsonNode> ofBackup = pod ->
                pod.at("/metadata/labels").path(Labels.BACKUP_UID).asString("").equals(uid);
        return pass.api()
                .listBeyondDoubt(Kind.POD, Query.in(pass.namespace()), ofBackup)
                .map(pods -> new ArchiverPods(uid, pods));
    }

    /** The archivers' Pods that have not ended. */
    List<Pod> live() {
        return all.stream()
                .filter(pod -> Meta.hasLabel(pod, Labels.BACKUP_UID, backupUid) && !Pods.ended(pod))
                .toList();
    }

    /** The archivers' Pods that have not ended, less those whose node does not answer. */
    List<Pod> liveAndReachable(Instant now) {
        return live().stream().filter(pod -> !stranded(pod, now)).toList();
    }

    private static boolean stranded(Pod pod, Instant now) {
        return Meta.terminating(pod)
                && now.isAfter(
                        Instant.parse(pod.getMetadata().getDeletionTimestamp()).plus(STRANDED));
    }

    /** The message of a wait for Pods that should stop. */
    static String notStoppedYet(List<Pod> pods) {
        return pods.stream()
                .limit(3)
                .map(pod -> "Pod %s has not stopped yet; if this lasts, check node %s."
                        .formatted(Meta.name(pod), pod.getSpec().getNodeName()))
                .collect(joining(" "));
    }
}
