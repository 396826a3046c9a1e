package dev.rekindle.kube.control;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.stream.Collectors.joining;

import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The one place that deletes claims. In any doubt it keeps the claim, and says why. */
public final class ClaimRemoval {
    /** The names of the removed claims, and a sentence for each claim that the request created and that stays. */
    public record Result(List<String> removed, List<String> kept) {
        public String describe() {
            return Stream.concat(
                            removed.isEmpty() ? Stream.of() : Stream.of("Removed claims " + Text.list(removed) + "."),
                            kept.stream())
                    .collect(joining(" "));
        }
    }

    private ClaimRemoval() {}

    /**
     * Removes each named claim that carries the label with this UID, unless something else has a use for it.
     *
     * @param needed the claims that the caller knows a current instance to need
     */
    @CheckReturnValue
    public static Uni<Result> remove(Pass pass, List<String> names, List<String> needed, String label, String uid) {
        return each(names, name -> pass.fresh(Kind.CLAIM, name)).chain(found -> {
            List<PersistentVolumeClaim> ours = found.stream()
                    .flatMap(Optional::stream)
                    .filter(claim -> Meta.hasLabel(claim, label, uid))
                    .toList();
            if (ours.isEmpty()) {
                return just(new Result(List.of(), List.of()));
            }
            return Uni.combine()
                    .all()
                    .unis(pass.freshPodsMounting(names), setsThatMayNeed(pass, names))
                    .withUni((pods, sets) -> removeUnused(pass, ours, needed, pods, sets));
        });
    }

    /**
     * Lists the StatefulSets whose name is part of a claim's name. A StatefulSet's claims are named
     * template-set-ordinal.
     */
    private static Uni<List<StatefulSet>> setsThatMayNeed(Pass pass, List<String> claims) {
        Predicate<String> namesAClaim = set -> claims.stream().anyMatch(claim -> claim.contains("-" + set + "-"));
        return pass.api()
                .list(
                        Kind.STATEFUL_SET,
                        Query.in(pass.namespace()),
                        set -> namesAClaim.test(KubeApi.keyOf(set).name()));
    }

    private static Uni<Result> removeUnused(
            Pass pass, List<PersistentVolumeClaim> ours, List<String> needed, List<Pod> pods, List<StatefulSet> sets) {
        List<PersistentVolumeClaim> unused = new ArrayList<>();
        List<String> kept = new ArrayList<>();
        for (PersistentVolumeClaim claim : ours) {
            Claims.otherUse(claim, pods, sets)
                    .or(() ->
                            Optional.of("a current instance needs it").filter(use -> needed.contains(Meta.name(claim))))
                    .filter(use -> !Meta.terminating(claim))
                    .ifPresentOrElse(
                            use -> kept.add("Kept claim %s, because %s; do not trust its data."
                                    .formatted(Meta.name(claim), use)),
                            () -> unused.add(claim));
        }
        return each(unused, claim -> pass.api().deleteUnchanged(Kind.CLAIM, claim))
                .replaceWith(new Result(unused.stream().map(Meta::name).toList(), kept));
    }
}
