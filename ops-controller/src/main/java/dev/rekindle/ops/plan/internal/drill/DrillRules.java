package dev.rekindle.ops.plan.internal.drill;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.drill.DrillSpec;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.api.restore.internal.BackupReferences;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds what is wrong with a drill's spec, whatever the cluster holds. */
public final class DrillRules {
    private DrillRules() {}

    public static Optional<Problem> objection(RestoreDrill drill) {
        DrillSpec spec = drill.getSpec();
        return spec.cluster() != null
                ? unusedByCluster(spec)
                : BackupReferences.objection(drill.reference())
                        .or(() -> spec.volumeClaims().stream()
                                .flatMap(claim -> existingVolume(claim).stream())
                                .findFirst());
    }

    private static Optional<Problem> unusedByCluster(DrillSpec spec) {
        List<String> given = Stream.of(
                        Map.entry("volumeClaims", !spec.volumeClaims().isEmpty()),
                        Map.entry("env", !spec.env().isEmpty()),
                        Map.entry("parameters", !spec.parameters().isEmpty()),
                        Map.entry("schedulingSpec", spec.schedulingSpec() != null))
                .filter(Map.Entry::getValue)
                .map(Map.Entry::getKey)
                .toList();
        return Optional.of(Reason.UnsupportedField.because(
                        "The drill of a CloudNativePG Cluster copies that Cluster's storage, variables and placement. Remove %s."
                                .formatted(Text.list(given))))
                .filter(any -> !given.isEmpty());
    }

    /** Any of these fields could give the run a volume that holds somebody's data, and the clean-up would then delete it. */
    private static Optional<Problem> existingVolume(DrillSpec.Claim claim) {
        PersistentVolumeClaimSpec wanted = claim.volumeClaimSpec();
        boolean bindsOne = "".equals(wanted.getStorageClassName())
                || Stream.of(
                                wanted.getVolumeName(),
                                wanted.getSelector(),
                                wanted.getDataSource(),
                                wanted.getDataSourceRef())
                        .anyMatch(Objects::nonNull);
        return Optional.of(Reason.UnsupportedField.because(
                        "Claim %s asks for an existing volume or for a data source, and a drill uses only new, empty volumes. Remove its volumeName, selector, dataSource, dataSourceRef or empty storageClassName."
                                .formatted(claim.metadata().name())))
                .filter(any -> bindsOne);
    }
}
