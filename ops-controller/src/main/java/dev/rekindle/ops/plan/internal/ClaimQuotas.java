package dev.rekindle.ops.plan.internal;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Finds out whether a namespace's quotas have room for more claims. */
public final class ClaimQuotas {
    private static final List<String> UNITS = List.of("", "Ki", "Mi", "Gi", "Ti", "Pi");

    private ClaimQuotas() {}

    /** Objects to the first limit that the claims would exceed. A quota with scopes may not apply to them, and is left to the API server. */
    public static Optional<Problem> objection(List<ResourceQuota> quotas, List<PersistentVolumeClaimSpec> claims) {
        Map<String, BigDecimal> needs = needs(claims);
        return quotas.stream()
                .filter(quota -> quota.getStatus() != null
                        && quota.getSpec().getScopes().isEmpty()
                        && quota.getSpec().getScopeSelector() == null)
                .flatMap(quota -> needs.entrySet().stream()
                        .flatMap(need -> shortfall(quota, need.getKey(), need.getValue()).stream()))
                .findFirst();
    }

    private static Map<String, BigDecimal> needs(List<PersistentVolumeClaimSpec> claims) {
        Map<String, BigDecimal> needs = new TreeMap<>();
        for (PersistentVolumeClaimSpec claim : claims) {
            needs.merge("count/persistentvolumeclaims", BigDecimal.ONE, BigDecimal::add);
            for (String prefix : List.of("", claim.getStorageClassName() + ".storageclass.storage.k8s.io/")) {
                needs.merge(prefix + "persistentvolumeclaims", BigDecimal.ONE, BigDecimal::add);
                needs.merge(prefix + "requests.storage", bytes(claim), BigDecimal::add);
            }
        }
        return needs;
    }

    private static BigDecimal bytes(PersistentVolumeClaimSpec claim) {
        return amount(claim.getResources().getRequests().get("storage"));
    }

    private static BigDecimal amount(@Nullable Quantity quantity) {
        return Claims.bytes(String.valueOf(quantity)).orElse(BigDecimal.ZERO);
    }

    private static Optional<Problem> shortfall(ResourceQuota quota, String resource, BigDecimal needed) {
        BigDecimal used = amount(quota.getStatus().getUsed().get(resource));
        return Optional.ofNullable(quota.getStatus().getHard().get(resource))
                .filter(hard -> used.add(needed).compareTo(amount(hard)) > 0)
                .map(hard -> Reason.QuotaExceeded.because(
                        "The staged claims need %s more of %s, and ResourceQuota %s has used %s of %s. Raise the limit to at least %s, or delete claims that an earlier Rollback set aside. Then create the request again."
                                .formatted(
                                        quantity(needed),
                                        resource,
                                        Meta.name(quota),
                                        quantity(used),
                                        hard,
                                        quantity(used.add(needed)))));
    }

    /** The storage that the claims request together, as a quantity. */
    public static String total(List<PersistentVolumeClaimSpec> claims) {
        return quantity(claims.stream().map(ClaimQuotas::bytes).reduce(BigDecimal.ZERO, BigDecimal::add));
    }

    /** Writes the amount in the largest unit that it is a whole number of. */
    private static String quantity(BigDecimal amount) {
        BigInteger whole = amount.toBigInteger();
        int unit = Math.min(Math.max(0, whole.getLowestSetBit()) / 10, UNITS.size() - 1);
        return whole.shiftRight(10 * unit) + UNITS.get(unit);
    }
}
