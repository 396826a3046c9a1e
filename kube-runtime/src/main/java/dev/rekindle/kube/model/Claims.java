package dev.rekindle.kube.model;

import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSetOrdinals;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Questions about PersistentVolumeClaims and what uses them. */
public final class Claims {
    /** The exponent is limited to three digits, since expanding a longer one would exhaust the heap. */
    private static final Pattern QUANTITY =
            Pattern.compile("\\d{1,30}(\\.\\d{1,9})?([KMGTPE]i|[mkMGTPE]|[eE]\\d{1,3})?");

    private Claims() {}

    public static boolean bound(PersistentVolumeClaim claim) {
        return claim.getStatus() != null && "Bound".equals(claim.getStatus().getPhase());
    }

    public static int firstOrdinal(StatefulSet set) {
        return Optional.ofNullable(set.getSpec().getOrdinals())
                .map(StatefulSetOrdinals::getStart)
                .orElse(0);
    }

    /** Why a claim that Rekindle created must not be deleted: something owns, mounts or needs it. Empty if nothing does. */
    public static Optional<String> otherUse(PersistentVolumeClaim claim, List<Pod> pods, List<StatefulSet> sets) {
        String name = Meta.name(claim);
        Stream<String> owners = claim.getMetadata().getOwnerReferences().stream()
                .map(owner -> "%s %s owns it".formatted(owner.getKind(), owner.getName()));
        Stream<String> mounts = pods.stream()
                .filter(pod -> Pods.claimNames(pod.getSpec()).contains(name))
                .map(pod -> "Pod " + Meta.name(pod) + " mounts it");
        Stream<String> workloads =
                sets.stream().filter(set -> needs(set, name)).map(set -> "StatefulSet " + Meta.name(set) + " needs it");
        return owners.findFirst().or(mounts::findFirst).or(workloads::findFirst);
    }

    private static boolean needs(StatefulSet set, String claim) {
        long ordinal = Names.ordinal(claim).orElse(-1L);
        return ordinal >= firstOrdinal(set)
                && ordinal - firstOrdinal(set) < set.getSpec().getReplicas()
                && set.getSpec().getVolumeClaimTemplates().stream()
                        .anyMatch(template -> claim.equals(Meta.name(template) + "-" + Meta.name(set) + "-" + ordinal));
    }

    /** Parses a Kubernetes quantity. The result is empty for any other text, which a script may report as a size. */
    public static Optional<BigDecimal> bytes(@Nullable String quantity) {
        if (quantity == null || !QUANTITY.matcher(quantity).matches()) {
            return Optional.empty();
        }
        return Optional.of(Quantity.getAmountInBytes(new Quantity(quantity)));
    }
}
