package dev.rekindle.ops.plan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Labels;
import dev.rekindle.api.Limits;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.PrepareDataConfigBuilder;
import dev.rekindle.api.restore.SourcePodPolicy;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a scale-out adds to one component of a Cluster, or to a StatefulSet.
 *
 * @param part the name of the component or the StatefulSet
 * @param shapeAfter what {@link Workload#shape} will return after the scale-out
 * @param replicas the new instances
 * @param edits the new value of each field of the workload that changes, by JSON pointer
 */
public record Growth(
        String part,
        int fromReplicas,
        int toReplicas,
        String shapeAfter,
        List<Replica> replicas,
        Map<String, Object> edits) {
    /**
     * An instance as the workload will create it.
     *
     * @param volumes one for each claim template; its name followed by the ordinal is the claim's name
     */
    public record Replica(
            String name,
            int ordinal,
            List<PrepareDataConfig.ClaimSpec> volumes,
            PrepareDataConfig.@Nullable Scheduling scheduling) {
        Stream<String> claimNames() {
            return volumes.stream().map(this::claimName);
        }

        private String claimName(PrepareDataConfig.ClaimSpec volume) {
            return volume.metadata().name() + "-" + ordinal;
        }

        /** Returns the name of the claim for each of the wanted volumes that this instance has. */
        Map<String, String> claimsByVolume(Collection<String> wanted) {
            return volumes.stream()
                    .filter(volume -> wanted.contains(volume.volumeSource()))
                    .collect(toMap(
                            volume -> requireNonNull(volume.volumeSource()),
                            this::claimName,
                            (first, second) -> second));
        }

        String restoreName(OpsRequest request) {
            return Names.fit(Names.uid8(request) + "-" + name + "-preparedata");
        }

        /** Builds the part of a Restore's spec that asks for this instance's claims of the wanted volumes. */
        PrepareDataConfig prepareDataConfig(OpsRequest request, Collection<String> wanted, SourcePodPolicy policy) {
            List<PrepareDataConfig.ClaimSpec> claims = volumes.stream()
                    .filter(claim -> wanted.contains(claim.volumeSource()))
                    .map(claim -> labelledFor(request, claim))
                    .toList();
            return PrepareDataConfigBuilder.builder()
                    .volumeClaimsTemplate(new PrepareDataConfig.ClaimsTemplate(claims, 1, ordinal))
                    .volumeClaimRestorePolicy(PrepareDataConfig.Order.Parallel)
                    .requiredPolicyForAllPodSelection(policy)
                    .schedulingSpec(scheduling)
                    .build();
        }

        /** Adds the label by which the OpsRequest recognises a claim, even after the claim's Restore is gone. */
        private static PrepareDataConfig.ClaimSpec labelledFor(OpsRequest request, PrepareDataConfig.ClaimSpec claim) {
            Map<String, String> labels = new HashMap<>(claim.metadata().labels());
            labels.put(Labels.OPS_UID, request.uid());
            return claimSpec(
                    requireNonNull(claim.volumeSource()),
                    requireNonNull(claim.metadata().name()),
                    labels,
                    claim.metadata().annotations(),
                    claim.volumeClaimSpec());
        }
    }

    static PrepareDataConfig.ClaimSpec claimSpec(
            String volume,
            String namePrefix,
            Map<String, String> labels,
            Map<String, String> annotations,
            PersistentVolumeClaimSpec spec) {
        return new PrepareDataConfig.ClaimSpec(
                new PrepareDataConfig.ClaimMetadata(namePrefix, null, labels, annotations, List.of()),
                spec,
                volume,
                null);
    }

    static boolean allHaveVolume(List<Replica> replicas, String volume) {
        return replicas.stream()
                .noneMatch(replica -> replica.claimsByVolume(List.of(volume)).isEmpty());
    }

    static Optional<Problem> checkAddedCount(long added) {
        if (added < 1) {
            return Optional.of(Reason.InvalidSpec.because(
                    "The scale-out adds no replica. Set scaleOut.replicaChanges to 1 or more."));
        }
        return added > Limits.INSTANCES_PER_REQUEST
                ? Optional.of(Reason.LimitExceeded.because(
                        "The request adds %d instances, and the limit is %d. Split it into several; they run in order."
                                .formatted(added, Limits.INSTANCES_PER_REQUEST)))
                : Optional.empty();
    }
}
