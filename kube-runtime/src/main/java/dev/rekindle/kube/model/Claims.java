package dev.rekindle.kube.model;

import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSetOrdinals;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Questions about claims and what uses them. */
public final class Claims {
    private Claims() {}

    public static boolean bound(PersistentVolumeClaim claim) {
        return claim.getStatus() != null && "Bound".equals(claim.getStatus().getPhase());
    }

    public static int firstOrdinal(StatefulSet set) {
        return Optional.ofNullable(set.getSpec().getOrdinals())
                .map(StatefulSetOrdinals::getStart)
                .orElse(0);
    }

    /** Why a claim of ours must stay all the same, if it must. */
    public static Optional<String> otherUse(PersistentVolumeClaim claim, List<Pod> pods, List<StatefulSet> sets) {
        String name = Meta.name(claim);
        return claim.getMetadata().getOwnerReferences().stream()
                .map(owner -> "%s %s owns it".formatted(owner.getKind(), owner.getName()))
                .findFirst()
                .or(() -> pods.stream()
                        .filter(pod -> Pods.claimNames(pod.getSpec()).contains(name))
                        .map(pod -> "Pod " + Meta.name(pod) + " mounts it")
                        .findFirst())
                .or(() -> sets.stream()
                        .filter(set -> needs(set, name))
                        .map(set -> "StatefulSet " + Meta.name(set) + " needs it")
                        .findFirst());
    }

    private static boolean needs(StatefulSet set, String claim) {
        long ordinal = Names.ordinal(claim).orElse(-1L);
        return ordinal >= firstOrdinal(set)
                && ordinal - firstOrdinal(set) < set.getSpec().getReplicas()
                && set.getSpec().getVolumeClaimTemplates().stream()
                        .anyMatch(template -> claim.equals(Meta.name(template) + "-" + Meta.name(set) + "-" + ordinal));
    }

    /** Empty if the text is no Kubernetes quantity, as a size reported by a script may not be. */
    public static Optional<BigDecimal> bytes(@Nullable String quantity) {
        // Three digits of exponent at most, since a longer one takes all the memory there is to expand.
        if (quantity == null || !quantity.matches("\\d{1,30}(\\.\\d{1,9})?([KMGTPE]i|[mkMGTPE]|[eE]\\d{1,3})?")) {
            return Optional.empty();
        }
        return Optional.of(Quantity.getAmountInBytes(new Quantity(quantity)));
    }
}
