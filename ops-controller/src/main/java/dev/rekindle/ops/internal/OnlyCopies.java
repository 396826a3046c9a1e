package dev.rekindle.ops.internal;

import static dev.rekindle.kube.Async.each;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.RestoreQuestion;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Text;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;

/** The filled claims of an ended request that could not be filled again, because their Backup has gone or is going. */
public record OnlyCopies(List<String> claims) {

    /** Finds such claims among those of the request's own Restores, which must all have ended. */
    @CheckReturnValue
    public static Uni<OnlyCopies> among(Pass pass, List<Restore> restores) {
        List<Restore> completed = restores.stream()
                .filter(restore -> restore.status().phase() == RestorePhase.Completed)
                .toList();
        return each(completed, restore -> irreplaceableClaims(pass, restore))
                .map(lists -> new OnlyCopies(
                        lists.stream().flatMap(List::stream).sorted().toList()));
    }

    private static Uni<List<String>> irreplaceableClaims(Pass pass, Restore restore) {
        List<String> claims = requireNonNull(restore.status().plan()).claims().stream()
                .map(RestorePlan.PlannedClaim::name)
                .toList();
        return pass.kube()
                .bus()
                .ask(Address.SOURCE_REMAINS, new RestoreQuestion(pass.waiter(), restore))
                .map(remains -> remains ? List.of() : claims);
    }

    /** The given claims, less those that must be kept. */
    public List<String> others(List<String> all) {
        return all.stream().filter(claim -> !claims.contains(claim)).toList();
    }

    /** A sentence for the CleanedUp condition, or nothing. */
    public String describe() {
        return claims.isEmpty()
                ? ""
                : "Kept the filled claims %s: their Backup is gone, going or no longer usable, so they may be the only copy. "
                        .formatted(Text.list(claims));
    }
}
