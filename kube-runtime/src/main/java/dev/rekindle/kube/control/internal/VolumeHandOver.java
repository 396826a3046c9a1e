package dev.rekindle.kube.control.internal;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.each;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.VolumeMove;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.ObservedMove;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.ObjectReferenceBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one place that moves PersistentVolumes from claim to claim. The moves must be on record first. Each step can be
 * repeated, and writes only to objects that are still exactly as they were read.
 *
 * <p>The steps, in order, are {@link #protect}, {@link #fence}, {@link #reserve}, {@link #liftFences}, {@link #bind} and
 * {@link #restoreReclaimPolicies}. A step that has written waits, so that the next step starts from fresh reads.
 */
public record VolumeHandOver(Pass pass, List<ObservedMove> moves) {

    /** Reads the volumes, and then every claim of the namespace, and gives both to the function. */
    @CheckReturnValue
    public static <R> Uni<R> read(
            Pass pass,
            List<VolumeMove> moves,
            BiFunction<VolumeHandOver, Map<String, PersistentVolumeClaim>, R> combine) {
        return Async.found(moves.stream().map(VolumeMove::volume), name -> pass.fresh(Kind.VOLUME, name))
                .chain(volumes ->
                        readClaims(pass).map(claims -> combine.apply(of(pass, moves, volumes, claims), claims)));
    }

    private static VolumeHandOver of(
            Pass pass,
            List<VolumeMove> moves,
            Map<String, PersistentVolume> volumes,
            Map<String, PersistentVolumeClaim> claims) {
        return new VolumeHandOver(
                pass,
                moves.stream()
                        .map(move -> ObservedMove.of(move, pass.namespace(), volumes, claims))
                        .toList());
    }

    /** Reads every claim of the namespace afresh, by name. */
    @CheckReturnValue
    public static Uni<Map<String, PersistentVolumeClaim>> readClaims(Pass pass) {
        return pass.freshListBeyondDoubt(Kind.CLAIM, Query.in(pass.namespace()), any -> true)
                .map(claims -> claims.stream().collect(toMap(Meta::name, claim -> claim)));
    }

    /** Has the API server judge the claim of a volume that is set aside. A quota is left out, since the hand-over frees its own room. */
    @CheckReturnValue
    public static Uni<?> rehearseSettingAside(
            Pass pass, PersistentVolumeClaim claim, String name, Map<String, String> labels) {
        ObjectMeta metadata = new ObjectMetaBuilder()
                .withNamespace(pass.namespace())
                .withName(name)
                .withLabels(labels)
                .build();
        return pass.api()
                .rehearseCreate(
                        Kind.CLAIM,
                        claim.edit()
                                .withMetadata(metadata)
                                .withStatus(null)
                                .editSpec()
                                .withDataSource(null)
                                .withDataSourceRef(null)
                                .endSpec()
                                .build())
                .onFailure(failure -> Text.describe(failure).contains("exceeded quota"))
                .recoverWithItem(claim);
    }

    /** Has the API server judge the writes of a hand-over on one bound claim, without making them. */
    @CheckReturnValue
    public static Uni<?> rehearse(Pass pass, PersistentVolumeClaim claim) {
        KubeApi api = pass.api();
        return api.get(Kind.VOLUME, ObjectKey.clusterScoped(claim.getSpec().getVolumeName()))
                .call(volume -> each(
                        volume.stream().toList(),
                        found -> api.setFields(
                                Kind.VOLUME,
                                found,
                                Map.of("/spec/persistentVolumeReclaimPolicy", ObservedMove.RETAIN),
                                /* dryRun= */ true)))
                .call(() -> api.setFields(Kind.CLAIM, claim, Map.of(), /* dryRun= */ true))
                .call(() -> api.rehearseDelete(Kind.CLAIM, claim));
    }

    /** The hand-over of some of the moves. */
    public VolumeHandOver only(Predicate<ObservedMove> wanted) {
        return new VolumeHandOver(pass, where(wanted));
    }

    public List<ObservedMove> where(Predicate<ObservedMove> wanted) {
        return moves.stream().filter(wanted).toList();
    }

    /** Sets every volume to Retain, and puts the fence's finalizer on every claim that a volume leaves. */
    @CheckReturnValue
    public Step<?> protect() {
        List<ObservedMove> exposed = where(move -> move.atSource() && !move.retained());
        List<ObservedMove> unheld = where(move -> move.intact() && !isHeld(move));
        if (exposed.isEmpty() && unheld.isEmpty()) {
            return Step.proceed();
        }
        return Step.after(each(exposed, this::retain))
                .thenAwait(retained -> each(unheld, move -> setFence(move, true)))
                .then(() -> waitFor("The volumes are being protected."));
    }

    private Uni<PersistentVolume> retain(ObservedMove move) {
        PersistentVolume volume = move.volume().orElseThrow();
        return setReclaimPolicy(volume, ObservedMove.RETAIN, volume.getSpec().getPersistentVolumeReclaimPolicy());
    }

    /** The earlier policy is kept on the volume itself, so that it outlives the request. */
    private Uni<PersistentVolume> setReclaimPolicy(PersistentVolume volume, String policy, @Nullable String earlier) {
        return pass.api()
                .patch(
                        Kind.VOLUME,
                        volume,
                        Map.of(
                                "metadata",
                                        Map.of(
                                                "annotations",
                                                Json.MAPPER.createObjectNode().put(Labels.RECLAIM_POLICY, earlier)),
                                "spec", Map.of("persistentVolumeReclaimPolicy", policy)));
    }

    private static boolean isHeld(ObservedMove move) {
        return move.from().filter(claim -> claim.hasFinalizer(Labels.FENCE)).isPresent();
    }

    private Uni<PersistentVolumeClaim> setFence(ObservedMove move, boolean held) {
        PersistentVolumeClaim claim = move.from().orElseThrow();
        List<String> finalizers = Stream.concat(
                        claim.getFinalizers().stream().filter(other -> !other.equals(Labels.FENCE)),
                        held ? Stream.of(Labels.FENCE) : Stream.empty())
                .toList();
        return pass.api().patch(Kind.CLAIM, claim, Map.of("metadata", Map.of("finalizers", finalizers)));
    }

    /**
     * Deletes the claims that the volumes leave. Each stays Terminating under the fence's finalizer, and Kubernetes
     * starts no Pod on such a claim. A Pod that is running goes on.
     */
    @CheckReturnValue
    public Step<?> fence() {
        return forEach(
                move -> move.intact() && move.retained() && isHeld(move),
                move -> pass.api().deleteUnchanged(Kind.CLAIM, move.from().orElseThrow()),
                "The claims are being fenced.");
    }

    /** Reserves each volume for its new claim's name. The caller must have seen that no Pod mounts the old claims. */
    @CheckReturnValue
    public Step<?> reserve() {
        return forEach(
                move -> move.retained()
                        && (move.atSource()
                                || (move.released()
                                        && !move.move().setAside()
                                        && move.move().toUid() == null)),
                this::reserve,
                "The volumes are being reserved for their new claims.");
    }

    private Uni<?> reserve(ObservedMove move) {
        ObjectReference claimRef = new ObjectReferenceBuilder()
                .withApiVersion(Kind.CLAIM.apiVersion())
                .withKind(Kind.CLAIM.name())
                .withNamespace(pass.namespace())
                .withName(move.move().toClaim())
                .withUid(move.move().toUid())
                .build();
        return pass.api()
                .setFields(
                        Kind.VOLUME,
                        move.volume().orElseThrow(),
                        Map.of("/spec/claimRef", claimRef),
                        /* dryRun= */ false);
    }

    /**
     * Goes ahead once a claim of each volume's new name would be bound to that volume, whoever creates it. Until the
     * volume controller has seen a reservation, it would have a new, empty volume made for such a claim.
     */
    @CheckReturnValue
    public Step<?> awaitReservations() {
        return where(move -> move.lost() || move.reservedUnseen()).stream()
                .findFirst()
                .<Step<?>>map(move -> move.lost()
                        ? Step.waitFor(lossOf(move))
                        : waitFor("Waiting for volume %s to be Available. If this lasts, check kube-controller-manager."
                                .formatted(move.move().volume())))
                .orElseGet(Step::proceed);
    }

    private Problem lossOf(ObservedMove move) {
        return Reason.VolumeChanged.because(
                "PersistentVolume %s is meant for claim %s, but has been deleted or given to another claim. Its disk was retained. Create the PersistentVolume again, or change it, with a claimRef that has only the namespace %s and that claim's name."
                        .formatted(move.move().volume(), move.move().toClaim(), pass.namespace()));
    }

    /** Lets the old claims go, unless a volume still names its old claim and so could be reclaimed with it. */
    @CheckReturnValue
    public Step<?> liftFences() {
        return where(ObservedMove::atSource).isEmpty()
                ? forEach(VolumeHandOver::isHeld, move -> setFence(move, false), "The old claims are being released.")
                : waitFor("A volume has not been reserved for its new claim yet.");
    }

    /** Creates each volume's new claim, and goes ahead once all are Bound. It refuses only if the namespace is being deleted. */
    @CheckReturnValue
    public Step<?> bind() {
        return Step.each(moves, this::bind);
    }

    private Step<Boolean> bind(ObservedMove move) {
        if (move.lost()) {
            return Step.waitFor(lossOf(move));
        }
        if (move.to().isEmpty()) {
            return create(move);
        }
        return move.arrived()
                ? Step.after(adopt(move)).replaceWith(true)
                : Step.after(nudge(move))
                        .then(() -> Step.waitFor(whyUnbound(move, move.to().get())));
    }

    /**
     * The volume controller's two workers can collide on a claim that names its volume. The binding then stays half done
     * until the controller's next round, up to 15 s later, unless the claim changes.
     */
    private Uni<?> nudge(ObservedMove move) {
        PersistentVolumeClaim claim = move.to().orElseThrow();
        String version = move.volume().orElseThrow().getMetadata().getResourceVersion();
        return !move.halfBound()
                        || Meta.annotation(claim, Labels.VOLUME_VERSION).equals(Optional.of(version))
                ? done()
                : pass.api()
                        .patch(
                                Kind.CLAIM,
                                claim,
                                Map.of("metadata", Map.of("annotations", Map.of(Labels.VOLUME_VERSION, version))))
                        .onFailure(ApiException.withCode(409))
                        .recoverWithItem(claim);
    }

    private Step<Boolean> create(ObservedMove move) {
        String name = move.move().toClaim();
        Problem created = Reason.Switching.because("Claim %s is being created.".formatted(name));
        return Step.from(pass.api().create(Kind.CLAIM, move.newClaim()))
                .<Boolean>then(() -> Step.waitFor(created))
                .onFailure(ApiException.withCode(409), taken -> new Verdict.Wait<>(created))
                .onFailure(
                        ApiException.namespaceTerminating(),
                        terminating -> Verdict.refuse(
                                Reason.Deleted, "The namespace is being deleted, so no claim can be created."))
                .onFailure(
                        ApiException.withCode(400, 403, 422),
                        denial -> new Verdict.Wait<>(denialOf(move, Text.describe(denial))));
    }

    private static Problem denialOf(ObservedMove move, String answer) {
        return (answer.contains("quota") ? Reason.QuotaExceeded : Reason.AccessDenied)
                .because(
                        "Claim %s cannot be created. Volume %s is retained and reserved for it, and the request goes on once the API server allows it. %s"
                                .formatted(move.move().toClaim(), move.move().volume(), answer));
    }

    /** A StatefulSet whose replicas were raised early has created the claim itself, without the move's labels and annotations. */
    private Uni<?> adopt(ObservedMove move) {
        PersistentVolumeClaim claim = move.to().orElseThrow();
        Map<String, String> labels = move.move().labels();
        return claim.getMetadata().getLabels().entrySet().containsAll(labels.entrySet())
                ? done()
                : pass.api()
                        .patch(
                                Kind.CLAIM,
                                claim,
                                Map.of(
                                        "metadata",
                                        Map.of(
                                                "labels",
                                                labels,
                                                "annotations",
                                                move.move().annotations())));
    }

    private static Problem whyUnbound(ObservedMove move, PersistentVolumeClaim claim) {
        String name = Meta.name(claim);
        String volume = move.move().volume();
        if (Meta.terminating(claim)) {
            return Reason.Switching.because(
                    "Waiting for the deleted claim %s to go. If this lasts, look at its finalizers, and at the Pods that mount it."
                            .formatted(name));
        }
        String other = requireNonNullElse(claim.getSpec().getVolumeName(), "");
        return other.isEmpty() || other.equals(volume)
                ? Reason.Switching.because(
                        "Waiting for claim %s to be bound to volume %s. If this lasts, see the claim's Events."
                                .formatted(name, volume))
                : Reason.ClaimExists.because(
                        "Somebody else has created claim %s on volume %s, though volume %s is reserved for that name. Delete the claim and any Pod on it, and the request goes on."
                                .formatted(name, other, volume));
    }

    /** Gives each volume that has arrived its own reclaim policy back. A volume that is set aside stays Retain. */
    @CheckReturnValue
    public Uni<?> restoreReclaimPolicies() {
        return each(where(move -> move.arrived() && !move.move().setAside()), this::restoreReclaimPolicy);
    }

    private Uni<Void> restoreReclaimPolicy(ObservedMove move) {
        PersistentVolume volume = move.volume().orElseThrow();
        return Meta.annotation(volume, Labels.RECLAIM_POLICY)
                .map(policy -> setReclaimPolicy(volume, policy, null).replaceWithVoid())
                .orElseGet(Async::done);
    }

    /** Gives each volume whose waiting claim no longer wants it its own reclaim policy back, so that Kubernetes reclaims it. */
    @CheckReturnValue
    public Uni<?> abandonUnwanted() {
        return each(where(move -> move.move().toUid() != null && move.unwanted()), this::restoreReclaimPolicy);
    }

    /** Undoes {@link #protect}. A volume stays Retain if its claim has been deleted meanwhile, or was set aside earlier. */
    @CheckReturnValue
    public Uni<?> withdraw() {
        List<ObservedMove> inUse = where(move -> move.intact()
                && Meta.label(move.from().orElseThrow(), Labels.SET_ASIDE_BY).isEmpty());
        return each(inUse, this::restoreReclaimPolicy)
                .call(() -> each(where(VolumeHandOver::isHeld), move -> setFence(move, false)));
    }

    private Step<?> forEach(Predicate<ObservedMove> due, Function<ObservedMove, Uni<?>> write, String doing) {
        List<ObservedMove> open = where(due);
        return open.isEmpty()
                ? Step.proceed()
                : Step.after(each(open, move -> write.apply(move).replaceWithVoid()))
                        .then(() -> waitFor(doing));
    }

    private static Step<?> waitFor(String message) {
        return Step.waitFor(Reason.Switching.because(message));
    }
}
