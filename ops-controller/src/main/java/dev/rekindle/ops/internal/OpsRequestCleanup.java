package dev.rekindle.ops.internal;

import static dev.rekindle.kube.Async.each;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.ClaimRemoval;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** The steps of a clean-up that every {@link Operation} needs. */
public record OpsRequestCleanup(Pass pass, OpsRequest request) {
    /**
     * Cancels the request's Restores, and goes ahead with them once all have ended and cleaned up.
     *
     * @param controlledByOthers the names of Restores that the request created under another owner
     */
    @CheckReturnValue
    public Step<List<Restore>> stopRestores(List<String> controlledByOthers) {
        Predicate<Restore> own =
                restore -> Meta.controlledBy(restore, request.uid()) || controlledByOthers.contains(Meta.name(restore));
        Query labelled = Query.in(pass.namespace()).labelled(Labels.OPS_UID, request.uid());
        return Step.from(pass.freshListBeyondDoubt(Kind.RESTORE, labelled, any -> true))
                .map(listed -> listed.stream().filter(own).toList())
                .check(this::cancelAndAwait);
    }

    private Step<?> cancelAndAwait(List<Restore> restores) {
        List<Restore> active = restores.stream()
                .filter(restore -> !restore.status().ended() || Records.hasFinalizer(restore))
                .toList();
        if (active.isEmpty()) {
            return Step.proceed();
        }
        List<Restore> uncancelled = active.stream()
                .filter(restore -> !restore.status().ended()
                        && !Boolean.TRUE.equals(restore.getSpec().cancel()))
                .toList();
        Problem stopping = Reason.RestoreRunning.because(
                "Waiting for Restore %s to stop; its condition CleanedUp says how far that is."
                        .formatted(Text.list(active.stream().map(Meta::name).toList())));
        return Step.after(each(uncancelled, this::cancel)).then(() -> Step.waitFor(stopping));
    }

    private Uni<Restore> cancel(Restore restore) {
        return pass.api().patch(Kind.RESTORE, restore, Map.of("spec", Map.of("cancel", true)));
    }

    /**
     * Removes each of the claims that the request created and that nothing uses.
     *
     * @param needed the claims that a current instance needs
     */
    @CheckReturnValue
    public Uni<ClaimRemoval.Result> removeClaims(List<String> claims, List<String> needed) {
        return ClaimRemoval.remove(pass, claims, needed, Labels.OPS_UID, request.uid());
    }
}
