package dev.rekindle.ops.internal.scaleout;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.ops.internal.BackupChoices;
import dev.rekindle.ops.internal.Operations;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds what is wrong with the spec of a scale-out, whatever the cluster holds. */
final class ScaleOutValidation {
    private ScaleOutValidation() {}

    static Optional<Problem> objection(OpsSpec spec) {
        List<String> parts = spec.horizontalScaling().stream()
                .map(scaling -> spec.clusterName() == null ? "" : requireNonNullElse(scaling.componentName(), ""))
                .toList();
        if (parts.isEmpty() || Set.copyOf(parts).size() < parts.size()) {
            return Optional.of(Reason.InvalidSpec.because(
                    "horizontalScaling has %d entries. Give one for each component to scale, or exactly one for a StatefulSet."
                            .formatted(parts.size())));
        }
        return spec.horizontalScaling().stream()
                .flatMap(scaling -> objection(scaling).stream())
                .findFirst();
    }

    private static Optional<Problem> objection(OpsSpec.HorizontalScaling scaling) {
        if (scaling.scaleIn() != null && !scaling.scaleIn().isNull()) {
            return Optional.of(Operations.leftToKubeBlocks("Rekindle does not serve scaleIn."));
        }
        if (scaling.shards() != null) {
            return Optional.of(Operations.leftToKubeBlocks("Rekindle does not change the number of shards."));
        }
        if (scaling.scaleOut() == null || scaling.scaleOut().fromBackup() == null) {
            return Optional.of(Operations.leftToKubeBlocks("Rekindle does not scale out without scaleOut.fromBackup."));
        }
        return BackupChoices.objection(scaling.scaleOut().fromBackup());
    }
}
