package dev.rekindle.ops.internal.populate;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Fill;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.internal.VolumeHandOver;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.internal.ObservedMove;
import dev.rekindle.ops.plan.internal.claims.PodClaims;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Hands a Pod's staged volumes over to its claims. It goes on even if the claims or the BackupSource are being deleted. */
record Binding(Surroundings around, Fill fill) {

    /** The result is empty if the hand-over has been given up, so that the claims, if they still exist, start again. */
    Uni<Optional<Fill>> advance() {
        return Step.from(VolumeHandOver.read(around.pass(), fill.moves(), (handOver, claims) -> handOver))
                .then(handOver -> isSpoilt(handOver)
                        ? Step.after(handOver.withdraw()).replaceWith(Optional.<Fill>empty())
                        : bind(handOver))
                .orElse(problem -> Optional.of(FillFlow.reporting(fill, problem)));
    }

    /** A staged claim that was deleted before its volume was protected may have lost its data. */
    private static boolean isSpoilt(VolumeHandOver handOver) {
        return handOver.where(move -> !move.atSource() && !move.lost()).isEmpty()
                && !handOver.where(move -> move.lost() || (!move.retained() && !move.intact()))
                        .isEmpty();
    }

    private Step<Optional<Fill>> bind(VolumeHandOver handOver) {
        VolumeHandOver waiting = handOver.only(ObservedMove::atSource);
        return handOver.protect()
                .check(retained -> waiting.moves().size() == fill.moves().size() ? startHistory() : Step.proceed())
                .then(handOver::fence)
                .thenAwait(fenced -> each(waiting.where(move -> move.to().isPresent()), this::mark))
                .then(handOver::reserve)
                .then(handOver::liftFences)
                .then(() -> awaitClaims(handOver))
                .thenAwait(settled -> handOver.restoreReclaimPolicies()
                        .call(handOver::abandonUnwanted)
                        .replaceWith(true))
                .map(restored -> Optional.of(bound())
                        .filter(any -> handOver.where(move -> !move.arrived()).isEmpty()));
    }

    /** The history starts before the database can, so that its first WAL is not taken for the lost database's. */
    private Step<?> startHistory() {
        Instant filledAt = fill.filledAt();
        return around.groups().stream()
                .filter(group -> group.uids().equals(fill.claims()))
                .map(PodClaims::owner)
                .flatMap(owner -> owner instanceof PodClaims.Owner.OfStatefulSet set && filledAt != null
                        ? Stream.<Step<?>>of(around.startHistory(set.workload(), filledAt))
                        : Stream.empty())
                .findFirst()
                .orElseGet(Step::proceed);
    }

    /** The mark outlives the BackupSource, and tells this volume from one that a provisioner has made unasked. */
    private Uni<PersistentVolumeClaim> mark(ObservedMove move) {
        PersistentVolumeClaim claim = move.to().orElseThrow();
        String volume = move.move().volume();
        return Meta.annotation(claim, Labels.FILLED_WITH).equals(Optional.of(volume))
                ? just(claim)
                : around.pass()
                        .api()
                        .patch(
                                Kind.CLAIM,
                                claim,
                                Map.of("metadata", Map.of("annotations", Map.of(Labels.FILLED_WITH, volume))));
    }

    private static Step<?> awaitClaims(VolumeHandOver handOver) {
        return handOver.where(move -> !move.arrived() && !move.unwanted() && !move.lost()).stream()
                .findFirst()
                .map(ObservedMove::move)
                .<Step<?>>map(move -> Step.waitFor(Reason.Switching.because(
                        "Waiting for claim %s to be bound to volume %s. If this lasts, see the claim's Events."
                                .formatted(move.toClaim(), move.volume()))))
                .orElseGet(Step::proceed);
    }

    private Fill bound() {
        Fill.Data data = requireNonNull(fill.data());
        String holds = data.backup() == null || data.volumes().isEmpty()
                ? "The claims have empty volumes."
                : "The claims hold Backup %s%s%s."
                        .formatted(
                                data.backup().key(),
                                data.restoreTime() == null ? "" : " up to " + data.restoreTime(),
                                data.role() == null ? "" : ", as " + data.role());
        return FillFlow.reporting(
                fill.withPhase(Fill.Phase.Bound).withMoves(List.of()),
                Reason.Completed.because(holds + " " + data.explanation()));
    }
}
