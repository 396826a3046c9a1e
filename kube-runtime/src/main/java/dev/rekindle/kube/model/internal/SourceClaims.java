package dev.rekindle.kube.model.internal;

import dev.rekindle.api.Labels;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.TypedObjectReference;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Recognises the claims that Rekindle is asked to fill, and the BackupSource that each belongs to. */
public final class SourceClaims {
    public static final String GROUP = "rekindle.dev";
    /** KubeBlocks repeats Cluster.spec.restore on each claim, in annotations that begin with this. */
    public static final String KUBEBLOCKS = "apps.kubeblocks.io/restore-";

    private static final String SOURCE = KUBEBLOCKS + "source-";

    /** What a claim names: a BackupSource, or through KubeBlocks a Backup. */
    public record Named(String kind, String name) {
        public boolean isBackup() {
            return kind.equals("Backup");
        }
    }

    private SourceClaims() {}

    /** KubeBlocks' annotations count too, since they stay when Kubernetes drops the dataSourceRef. */
    public static Optional<Named> namedBy(PersistentVolumeClaim claim) {
        return ownReference(claim)
                .map(ref -> new Named(ref.getKind(), ref.getName()))
                .or(() -> Meta.annotation(claim, SOURCE + "api-group")
                        .filter(GROUP::equals)
                        .map(group -> new Named(
                                Meta.annotation(claim, SOURCE + "kind").orElse(""),
                                Meta.annotation(claim, SOURCE + "name").orElse(""))));
    }

    public static Optional<TypedObjectReference> ownReference(PersistentVolumeClaim claim) {
        return Optional.ofNullable(claim.getSpec())
                .map(PersistentVolumeClaimSpec::getDataSourceRef)
                .filter(ref -> GROUP.equals(ref.getApiGroup()));
    }

    /** The namespace that the claim gives for its source, if it gives one. */
    public static Optional<String> namespaceNamedBy(PersistentVolumeClaim claim) {
        return ownReference(claim)
                .map(TypedObjectReference::getNamespace)
                .or(() -> Meta.annotation(claim, SOURCE + "namespace"))
                .filter(name -> !name.isEmpty());
    }

    /** The KubeBlocks Cluster whose spec.restore the claim comes from. */
    public static Optional<String> clusterOf(PersistentVolumeClaim claim) {
        return Meta.annotation(claim, SOURCE + "kind").flatMap(kind -> Meta.label(claim, Labels.INSTANCE));
    }

    /** The BackupSource that keeps the claim's record. For a Cluster that names a Backup, Rekindle creates one. */
    public static Optional<String> sourceOf(PersistentVolumeClaim claim) {
        return namedBy(claim)
                .flatMap(named -> named.isBackup()
                        ? clusterOf(claim).map(cluster -> Names.fit(cluster + "-from-" + named.name()))
                        : Optional.of(named.name()).filter(name -> named.kind().equals("BackupSource")));
    }

    /** Drops every annotation that this class does not read. */
    public static void trim(PersistentVolumeClaim claim) {
        Map<String, String> annotations = new HashMap<>(claim.getMetadata().getAnnotations());
        annotations.keySet().removeIf(key -> !key.startsWith(SOURCE));
        claim.getMetadata().setAnnotations(Map.copyOf(annotations));
    }
}
