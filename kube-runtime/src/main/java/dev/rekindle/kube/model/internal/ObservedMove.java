package dev.rekindle.kube.model.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ops.VolumeMove;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import java.util.Map;
import java.util.Optional;

/**
 * A volume's move, with the volume and the two claims as fresh reads show them. The volume must be read before the
 * claims. A claim that the volume names, and that is then not found, has really gone.
 *
 * @param from the claim that the volume leaves, unless it has gone
 * @param to whatever claim has the name that the volume goes to
 */
public record ObservedMove(
        VolumeMove move,
        String namespace,
        Optional<PersistentVolume> volume,
        Optional<PersistentVolumeClaim> from,
        Optional<PersistentVolumeClaim> to) {
    public static final String RETAIN = "Retain";

    /** Gives a move its objects, from all that were read, by name. */
    public static ObservedMove of(
            VolumeMove move,
            String namespace,
            Map<String, PersistentVolume> volumes,
            Map<String, PersistentVolumeClaim> claims) {
        return new ObservedMove(
                move,
                namespace,
                Optional.ofNullable(volumes.get(move.volume())),
                Optional.ofNullable(claims.get(move.fromClaim()))
                        .filter(claim -> Meta.uid(claim).equals(move.fromUid())),
                Optional.ofNullable(claims.get(move.toClaim()))
                        .filter(claim -> move.toUid() == null || Meta.uid(claim).equals(move.toUid())));
    }

    private Optional<ObjectReference> claimRef() {
        return volume.map(found -> found.getSpec().getClaimRef()).filter(ref -> namespace.equals(ref.getNamespace()));
    }

    /** The UID that the volume names for its new claim. It is an empty text while the volume is only reserved. */
    private Optional<String> newClaimUid() {
        return claimRef()
                .filter(ref -> move.toClaim().equals(ref.getName()))
                .map(ref -> requireNonNullElse(ref.getUid(), ""));
    }

    /** Whether the volume still names, by UID, the claim that it leaves. */
    public boolean atSource() {
        return claimRef().filter(ref -> move.fromUid().equals(ref.getUid())).isPresent();
    }

    /** Whether both the volume and its old claim are there, are bound to each other, and are not being deleted. */
    public boolean intact() {
        return atSource()
                && !Meta.terminating(volume.orElseThrow())
                && from.filter(claim -> !Meta.terminating(claim)).isPresent();
    }

    public boolean retained() {
        return volume.filter(found -> RETAIN.equals(found.getSpec().getPersistentVolumeReclaimPolicy()))
                .isPresent();
    }

    /** Whether the volume waits for a claim of its new name, and no other claim can take it. */
    public boolean reserved() {
        return newClaimUid().filter(String::isEmpty).isPresent();
    }

    /** Whether the volume is reserved, and Kubernetes' volume controller has not yet shown that it knows. */
    public boolean reservedUnseen() {
        return reserved() && !volumeIs("Available");
    }

    /** Whether the volume was bound to its new claim, and that claim has since been deleted. */
    public boolean released() {
        return newClaimUid()
                .filter(uid -> !uid.isEmpty() && !to.map(Meta::uid).equals(Optional.of(uid)))
                .isPresent();
    }

    /** Whether the claim that waited for the volume has been deleted, or has been bound to another volume. */
    public boolean unwanted() {
        return released()
                || (!atSource()
                        && to.filter(claim -> Meta.terminating(claim)
                                        || (Claims.bound(claim)
                                                && !move.volume()
                                                        .equals(claim.getSpec().getVolumeName())))
                                .isPresent());
    }

    /** Whether the volume and its new claim are Bound to each other by UID. */
    public boolean arrived() {
        return to.filter(claim -> Claims.bound(claim)
                        && !Meta.terminating(claim)
                        && move.volume().equals(claim.getSpec().getVolumeName())
                        && newClaimUid().equals(Optional.of(Meta.uid(claim))))
                .isPresent();
    }

    /** Whether the volume is Bound to its new claim, and that claim is not yet Bound to the volume. */
    public boolean halfBound() {
        return to.filter(claim -> !Claims.bound(claim) && newClaimUid().equals(Optional.of(Meta.uid(claim))))
                        .isPresent()
                && volumeIs("Bound");
    }

    private boolean volumeIs(String phase) {
        return volume.map(PersistentVolume::getStatus)
                .filter(status -> phase.equals(status.getPhase()))
                .isPresent();
    }

    /** Whether the volume has been deleted, or somebody has given it to a claim that is no part of the move. */
    public boolean lost() {
        return !atSource() && newClaimUid().isEmpty();
    }

    /** The claim that the volume goes to. It names the volume, and asks for nothing that the volume lacks. */
    public PersistentVolumeClaim newClaim() {
        PersistentVolumeSpec offer = volume.orElseThrow().getSpec();
        return new PersistentVolumeClaimBuilder()
                .withNewMetadata()
                .withNamespace(namespace)
                .withName(move.toClaim())
                .withLabels(move.labels())
                .withAnnotations(move.annotations())
                .endMetadata()
                .withNewSpec()
                .withVolumeName(move.volume())
                .withAccessModes(offer.getAccessModes())
                .withVolumeMode(offer.getVolumeMode())
                .withStorageClassName(requireNonNullElse(offer.getStorageClassName(), ""))
                .withVolumeAttributesClassName(offer.getVolumeAttributesClassName())
                .withNewResources()
                .addToRequests("storage", new Quantity(move.storage()))
                .endResources()
                .endSpec()
                .build();
    }
}
