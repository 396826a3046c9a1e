package dev.rekindle.ops.plan.internal.claims;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.BackupSource;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.internal.SourceClaims;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import java.util.List;
import java.util.Map;

/** Decides about a claim that names Rekindle, and whose BackupSource does not exist. */
public final class MissingSources {
    private MissingSources() {}

    /** Gives the Cluster for which Rekindle makes the BackupSource itself, or else says what the claim lacks. */
    public static Verdict<String> clusterOf(PersistentVolumeClaim claim) {
        SourceClaims.Named named = SourceClaims.namedBy(claim).orElseThrow();
        if (SourceClaims.sourceOf(claim).isEmpty()) {
            return Verdict.refuse(
                    Reason.InvalidSpec,
                    "Claim %s names a source of kind %s in group %s. Name a BackupSource. Only a KubeBlocks Cluster's spec.restore can name a Backup."
                            .formatted(Meta.name(claim), named.kind(), SourceClaims.GROUP));
        }
        return named.isBackup()
                ? Verdict.go(SourceClaims.clusterOf(claim).orElseThrow())
                : Verdict.waitFor(
                        Reason.SourceNotFound,
                        "Claim %s is filled from BackupSource %s, which does not exist. Create it in namespace %s."
                                .formatted(
                                        Meta.name(claim),
                                        named.name(),
                                        claim.getMetadata().getNamespace()));
    }

    /** The BackupSource that keeps the record for a Cluster that names a Backup. It goes with the Cluster. */
    public static BackupSource forCluster(HasMetadata cluster, PersistentVolumeClaim claim) {
        BackupSource source = new BackupSource();
        source.setMetadata(Meta.childOf(cluster, SourceClaims.sourceOf(claim).orElseThrow(), Map.of()));
        BackupSource.Reference backup = new BackupSource.Reference(
                SourceClaims.namedBy(claim).orElseThrow().name(), null, null, null, null, null, null);
        source.setSpec(new BackupSource.Spec(backup, null, List.of(), List.of(), null, null));
        return source;
    }
}
