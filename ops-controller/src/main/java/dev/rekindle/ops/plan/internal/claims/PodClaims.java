package dev.rekindle.ops.plan.internal.claims;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Fill;
import dev.rekindle.api.restore.FillBuilder;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.ops.plan.internal.StatefulSetClaims;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The claims of one Pod that name a BackupSource. They are filled together, from one moment.
 *
 * @param pod the Pod's name, or the claim's name if no Pod is known
 * @param claims by the name of their volume in the Pod. The name is empty for a claim without a Pod
 * @param blocker why the claims cannot be filled yet, whatever the data
 */
public record PodClaims(
        String pod,
        Owner owner,
        Map<String, PersistentVolumeClaim> claims,
        PrepareDataConfig.Scheduling scheduling,
        Optional<Problem> blocker) {

    /** What the Pod belongs to. */
    public sealed interface Owner {
        record OfStatefulSet(StatefulSetClaims workload) implements Owner {}

        /** The sharding's name is empty unless the component is a shard. */
        record OfCluster(String cluster, String component, String sharding) implements Owner {}

        record Unknown() implements Owner {}
    }

    /** The workload as {@link Fill#workload} gives it. */
    public String workload() {
        if (owner instanceof Owner.OfStatefulSet set) {
            return "StatefulSet " + set.workload().name();
        }
        return owner instanceof Owner.OfCluster part ? "Cluster " + part.cluster() : "";
    }

    public int ordinal() {
        return owner instanceof Owner.Unknown
                ? 0
                : Names.ordinal(pod).orElse(0L).intValue();
    }

    public Map<String, String> uids() {
        return claims.values().stream().collect(toMap(Meta::name, Meta::uid, (one, same) -> one, TreeMap::new));
    }

    public PersistentVolumeClaim anyClaim() {
        return claims.values().iterator().next();
    }

    /** Whether Kubernetes has given the claim a volume, or its creator has named one. */
    public static boolean hasVolume(PersistentVolumeClaim claim) {
        return !requireNonNullElse(claim.getSpec().getVolumeName(), "").isEmpty();
    }

    /** Whether the claim's volume is one that a BackupSource or a Rollback has prepared for it. */
    public static boolean wasPrepared(PersistentVolumeClaim claim) {
        return Meta.label(claim, Labels.OPS_UID).isPresent()
                || Meta.annotation(claim, Labels.FILLED_WITH)
                        .equals(Optional.ofNullable(claim.getSpec().getVolumeName()));
    }

    /** The entry of claims that have no record yet. */
    public Fill newFill() {
        return FillBuilder.builder()
                .pod(pod)
                .workload(workload())
                .claims(uids())
                .phase(Fill.Phase.Waiting)
                .reason(Reason.Starting.name())
                .message("")
                .build();
    }
}
