package dev.rekindle.kube.model.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.kube.model.JobImages;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodAffinityTerm;
import io.fabric8.kubernetes.api.model.PodAffinityTermBuilder;
import io.fabric8.kubernetes.api.model.PodSecurityContext;
import io.fabric8.kubernetes.api.model.PodSecurityContextBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.WeightedPodAffinityTerm;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides what {@link JobTemplate} gives a Pod: its user, its resources and its place, from the Job's own needs and the
 * administrator's template.
 *
 * @param pod the Pod as the caller has described it, which is only read
 * @param singleNodeClaim the label value for a repository's claim that only one node can attach
 */
record PodSettings(
        PodSpec pod,
        JobImages images,
        RunAs user,
        Placement placement,
        Optional<String> singleNodeClaim,
        boolean keepsVolumeModes) {
    /** Who chooses the node of the Job's Pod. */
    enum Placement {
        /** The Job's own rules and the administrator's. */
        FREE,
        /** The Job runs on one named node. */
        PINNED,
        /** The Job runs on the target Pod's node, and mounts volumes that the target Pod is using. */
        BESIDE_TARGET,
        /** The workload's rules alone, since the workload must be able to run wherever the Job leaves its volumes. */
        WORKLOAD
    }

    PodSecurityContext securityContext() {
        PodSecurityContextBuilder context = user.keptIn(
                images.podTemplate().securityContext(user.podContext().build()));
        if (placement == Placement.BESIDE_TARGET && context.hasFsGroup()) {
            // With an fsGroup, the kubelet would change the modes of a running database's files.
            return context.addToSupplementalGroups(context.getFsGroup())
                    .withFsGroup(null)
                    .build();
        }
        return context.withFsGroupChangePolicy(keepsVolumeModes && !user.isRoot() ? "OnRootMismatch" : null)
                .build();
    }

    List<Toleration> addedTolerations() {
        return placement == Placement.WORKLOAD
                ? List.of()
                : images.podTemplate().spec().tolerations();
    }

    @Nullable
    Map<String, String> nodeSelector() {
        return placement == Placement.FREE
                ? Overlay.ofMaps(images.podTemplate().spec().nodeSelector(), pod.getNodeSelector())
                : pod.getNodeSelector();
    }

    @Nullable
    Affinity affinity() {
        boolean canMove = placement == Placement.FREE || placement == Placement.WORKLOAD;
        return canMove && singleNodeClaim.isPresent() ? drawnTo(singleNodeClaim.get()) : pod.getAffinity();
    }

    List<Container> completed(List<Container> containers) {
        return containers.stream()
                .map(container -> images.podTemplate()
                        .complete(
                                container, user.containerContext(), JobContainers.defaults(runsOwnProgram(container))))
                .map(user::keptIn)
                .toList();
    }

    private boolean runsOwnProgram(Container container) {
        return List.of(images.datasafed(), images.exec()).contains(container.getImage());
    }

    /**
     * Draws the Pod to the node that has the repository's claim attached. The rule is only a preference, since a claim
     * on NFS is often called ReadWriteOnce although every node can mount it.
     */
    private Affinity drawnTo(String claim) {
        PodAffinityTerm sameNode = new PodAffinityTermBuilder()
                .withTopologyKey("kubernetes.io/hostname")
                .withNewLabelSelector()
                .addToMatchLabels(Labels.REPOSITORY_CLAIM, claim)
                .endLabelSelector()
                .build();
        return requireNonNullElse(pod.getAffinity(), new Affinity())
                .edit()
                .editOrNewPodAffinity()
                .addToPreferredDuringSchedulingIgnoredDuringExecution(new WeightedPodAffinityTerm(sameNode, 100))
                .endPodAffinity()
                .build();
    }
}
