package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan.PlannedClaim;
import dev.rekindle.dp.plan.internal.BackupChain;
import dev.rekindle.kube.model.Text;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides where the data of each claim comes from: which source Pod, or which VolumeSnapshot.
 *
 * @param first the oldest Backup whose scripts run, which is the first to write into the claims
 */
record ClaimPlanner(Restore restore, List<WantedClaim> claims, ResolvedSource first) {
    Verdict<List<PlannedClaim>> plan() {
        if (claims.isEmpty() || !first.source().method().takesSnapshots()) {
            return go(claims.stream().map(claim -> planned(claim, null)).toList());
        }
        return Verdict.unless(checkSameNamespace().or(this::checkNoClaimBindsAVolume), claims)
                .map(all -> all.stream().map(this::fromSnapshot).toList())
                .then(Verdict::all);
    }

    private Optional<Problem> checkSameNamespace() {
        String backupNamespace = restore.getSpec().backup().namespace();
        if (restore.namespace().equals(backupNamespace)) {
            return Optional.empty();
        }
        return Optional.of(Reason.CrossNamespaceUnsupported.because(
                "Backup %s holds volume snapshots, which a claim in another namespace cannot be made from. Restore it in namespace %s."
                        .formatted(first.source().name(), backupNamespace)));
    }

    private Optional<Problem> checkNoClaimBindsAVolume() {
        return claims.stream()
                .filter(WantedClaim::bindsExistingVolume)
                .findFirst()
                .map(claim -> Reason.SnapshotUnusable.because(
                        "Claim %s would bind an existing volume, which no snapshot fills. Remove its volumeName, selector or empty storageClassName."
                                .formatted(claim.name())));
    }

    private Verdict<PlannedClaim> fromSnapshot(WantedClaim claim) {
        Optional<String> snapshot = first.snapshotFor(claim).map(BackupAction.Snapshot::name);
        if (snapshot.isPresent()) {
            return go(planned(claim, snapshot.get()));
        }
        String volume = requireNonNullElse(claim.spec().volumeSource(), "");
        String volumes = Text.list(first.source().method().volumeNames());
        return refuse(
                Reason.SnapshotUnusable,
                "Backup %s has no single snapshot of volume \"%s\" for claim %s. Set volumeSource to one of: %s."
                        .formatted(first.source().name(), volume, claim.name(), volumes));
    }

    private PlannedClaim planned(WantedClaim claim, @Nullable String snapshot) {
        return new PlannedClaim(claim.name(), claim.job(), first.podFor(claim).orElse(null), snapshot, null);
    }

    /** Returns, for each claim's name, the least number of bytes that the claim's Job is known to write. */
    Map<String, BigDecimal> knownBytes() {
        Map<String, BigDecimal> bytes = new HashMap<>();
        // A VolumeSnapshot states its own size, which Preflight checks.
        if (first.source().method().takesSnapshots()) {
            return bytes;
        }
        ResolvedSource largest = first.source().type() == BackupType.Incremental ? baseOfFirst() : first;
        for (WantedClaim claim : claims) {
            largest.knownBytesFor(claim).ifPresent(size -> bytes.put(claim.name(), size));
        }
        return bytes;
    }

    /** An Incremental Backup holds less than its base Backup, so the base Backup's size is the one to check. */
    private ResolvedSource baseOfFirst() {
        return new ResolvedSource(
                BackupChain.Link.alone(first.link().base().orElseThrow()), first.target(), first.podOfJob());
    }
}
