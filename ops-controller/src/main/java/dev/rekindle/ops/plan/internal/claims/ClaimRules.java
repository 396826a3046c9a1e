package dev.rekindle.ops.plan.internal.claims;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.SourceClaims;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Finds what keeps a Pod's claims from being filled, whatever the data, and says where their volumes must be made.
 *
 * @param classes the StorageClasses that are known, by name
 */
public record ClaimRules(PodClaims group, Map<String, StorageClass> classes) {
    /** These bind a claim at once, whatever its dataSourceRef. The chart's admission policy has the same list. */
    public static final List<String> IGNORING_PROVISIONERS =
            List.of("rancher.io/local-path", "kubernetes.io/no-provisioner");
    /** Nothing provisions the claims of such a class. Their volumes are made by the class that its parameter names. */
    public static final String STAGING_PROVISIONER = "rekindle.dev/staged";

    public static final String SELECTED_NODE = "volume.kubernetes.io/selected-node";

    private Optional<StorageClass> classOf(PersistentVolumeClaim claim) {
        return Optional.ofNullable(claim.getSpec().getStorageClassName()).map(classes::get);
    }

    /** Objects to the two ways in which a claim is bound to an empty volume without an error, and to a claim that cannot hold files. */
    public Optional<Problem> objection() {
        return group.claims().values().stream()
                .flatMap(claim ->
                        otherNamespace(claim).or(() -> ignoringClass(claim)).or(() -> blockDevice(claim)).stream())
                .findFirst();
    }

    public static Optional<Problem> otherNamespace(PersistentVolumeClaim claim) {
        boolean elsewhere = SourceClaims.namespaceNamedBy(claim)
                .filter(namespace -> !namespace.equals(claim.getMetadata().getNamespace()))
                .isPresent();
        boolean dropped = SourceClaims.ownReference(claim)
                .filter(ref -> ref.getNamespace() == null)
                .isEmpty();
        return Optional.of(Reason.CrossNamespaceUnsupported.because(
                        "The source of claim %s is given with a namespace. Kubernetes drops such a dataSourceRef, and the database would start empty. Leave the namespace out. For a Backup of another namespace, create a BackupSource here whose backup.namespace names that one, and name the BackupSource."
                                .formatted(Meta.name(claim))))
                .filter(problem -> elsewhere || dropped);
    }

    private Optional<Problem> ignoringClass(PersistentVolumeClaim claim) {
        return classOf(claim)
                .filter(found -> IGNORING_PROVISIONERS.contains(found.getProvisioner()))
                .map(found -> Reason.ProvisionerUnsuitable.because(
                        "Claim %s has StorageClass %s, whose provisioner %s ignores dataSourceRef, so the claim would be bound to an empty volume. Use a class with the provisioner %s in front of it, as docs/backup-source.md#local-path shows."
                                .formatted(
                                        Meta.name(claim),
                                        Meta.name(found),
                                        found.getProvisioner(),
                                        STAGING_PROVISIONER)));
    }

    private static Optional<Problem> blockDevice(PersistentVolumeClaim claim) {
        return Optional.of(Reason.UnsupportedField.because(
                        "Claim %s has volumeMode Block, and a restore script writes files. Use Filesystem."
                                .formatted(Meta.name(claim))))
                .filter(problem -> "Block".equals(claim.getSpec().getVolumeMode()));
    }

    /** Gives the node that the scheduler has chosen. It is empty if no claim waits for its first consumer. */
    public Verdict<Optional<String>> node() {
        List<PersistentVolumeClaim> delayed = group.claims().values().stream()
                .filter(claim -> classOf(claim)
                        .filter(found -> "WaitForFirstConsumer".equals(found.getVolumeBindingMode()))
                        .isPresent())
                .toList();
        return delayed.stream()
                .filter(claim -> Meta.annotation(claim, SELECTED_NODE).isEmpty())
                .findFirst()
                .map(claim -> Verdict.<Optional<String>>waitFor(
                        Reason.WaitingForPod,
                        "Waiting for the scheduler to choose a node for a Pod that mounts claim %s. If this lasts, see that Pod's Events."
                                .formatted(Meta.name(claim))))
                .orElseGet(() -> Verdict.go(delayed.stream()
                        .flatMap(claim -> Meta.annotation(claim, SELECTED_NODE).stream())
                        .findFirst()));
    }

    /** The spec of the staged claim whose volume the claim gets. */
    public PersistentVolumeClaimSpec stagedSpec(PersistentVolumeClaim claim) {
        String storageClass = classOf(claim)
                .filter(found -> STAGING_PROVISIONER.equals(found.getProvisioner()))
                .map(found -> found.getParameters().get("storageClassName"))
                .orElse(claim.getSpec().getStorageClassName());
        return claim.getSpec()
                .edit()
                .withDataSource(null)
                .withDataSourceRef(null)
                .withStorageClassName(storageClass)
                .build();
    }

    /** Reports a claim that has a volume which Rekindle did not prepare. */
    public Optional<Problem> bypassed() {
        return group.claims().values().stream()
                .filter(claim -> PodClaims.hasVolume(claim) && !PodClaims.wasPrepared(claim))
                .findFirst()
                .map(claim -> Reason.BoundWithoutData.because(
                        "Claim %s was bound to volume %s without Rekindle, so it does NOT hold the Backup's data, and a database on it has started empty. %s Delete the claim and its Pod once that is mended. If the volume is right, annotate the claim with %s=%2$s."
                                .formatted(
                                        Meta.name(claim),
                                        claim.getSpec().getVolumeName(),
                                        otherNamespace(claim)
                                                .or(() -> ignoringClass(claim))
                                                .map(Problem::message)
                                                .orElse(
                                                        "Its provisioner ignores dataSourceRef, or a free PersistentVolume matched it."),
                                        Labels.FILLED_WITH)));
    }

    /** Objects if only some of the Pod's claims are new, since the others hold a later moment. */
    public Optional<Problem> partlyBound() {
        List<String> bound = group.claims().values().stream()
                .filter(PodClaims::hasVolume)
                .map(Meta::name)
                .toList();
        return Optional.of(Reason.ClaimExists.because(
                        "Pod %s has a new claim beside claim %s, which is bound already, so it would start on a mix of two moments. Delete that claim and the Pod too."
                                .formatted(group.pod(), Text.list(bound))))
                .filter(problem -> !bound.isEmpty());
    }
}
