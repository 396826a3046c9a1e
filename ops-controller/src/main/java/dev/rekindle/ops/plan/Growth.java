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
import org.jspecify.annotations.Nullable;

/**
 * What one part of a workload would gain.
 *
 * @param edits the fields that make it so, by JSON pointer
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
     * @param volumes one for each claim template; its name and the ordinal make the claim's name
     */
    public record Replica(
            String name,
            int ordinal,
            List<PrepareDataConfig.ClaimSpec> volumes,
            PrepareDataConfig.@Nullable Scheduling scheduling) {

        String claimName(PrepareDataConfig.ClaimSpec volume) {
            return volume.metadata().name() + "-" + ordinal;
        }

        /** Its claim for each of these volumes that it has, by the volume's name. */
        Map<String, String> claims(Collection<String> wanted) {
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

        /** Asks for those claims, with the mark by which the request knows them even after their Restore is gone. */
        PrepareDataConfig filling(OpsRequest request, Collection<String> wanted, SourcePodPolicy policy) {
            List<PrepareDataConfig.ClaimSpec> marked = volumes.stream()
                    .filter(claim -> wanted.contains(claim.volumeSource()))
                    .map(claim -> {
                        Map<String, String> labels =
                                new HashMap<>(claim.metadata().labels());
                        labels.put(Labels.OPS_UID, request.uid());
                        return volume(
                                requireNonNull(claim.volumeSource()),
                                requireNonNull(claim.metadata().name()),
                                labels,
                                claim.metadata().annotations(),
                                claim.volumeClaimSpec());
                    })
                    .toList();
            return PrepareDataConfigBuilder.builder()
                    .volumeClaimsTemplate(new PrepareDataConfig.ClaimsTemplate(marked, 1, ordinal))
                    .volumeClaimRestorePolicy(PrepareDataConfig.Order.Parallel)
                    .requiredPolicyForAllPodSelection(policy)
                    .schedulingSpec(scheduling)
                    .build();
        }
    }

    static PrepareDataConfig.ClaimSpec volume(
            String volume,
            String claimStem,
            Map<String, String> labels,
            Map<String, String> annotations,
            PersistentVolumeClaimSpec spec) {
        return new PrepareDataConfig.ClaimSpec(
                new PrepareDataConfig.ClaimMetadata(claimStem, null, labels, annotations, List.of()),
                spec,
                volume,
                null);
    }

    static Optional<Problem> outOfBounds(long added) {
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
