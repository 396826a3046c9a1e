package dev.rekindle.dp.backup.internal;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Outcome;
import dev.rekindle.kube.model.Meta;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.NullNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Deletes a Backup that has ended, once its retention period has passed. While anything needs the Backup it is not even
 * marked for deletion, so that it can still be restored.
 */
record BackupExpiry(Pass pass, Backup backup) {
    /** An annotation on an expired Backup that nothing needed at the first look. It holds the expiration. */
    private static final String UNNEEDED = "rekindle.dev/unneeded-since";

    /**
     * Gives the status with the expiry that the retention period gives now, and with a warning if that expiry may never
     * come.
     */
    static BackupStatus withExpiry(Backup backup, Instant now) {
        Optional<Instant> expiry = Retention.expiry(backup.getSpec(), backup.status());
        BackupStatus status = backup.status().withExpiration(expiry.orElse(null));
        return status.withDeletionFailureReason(
                expiry.isPresent() && BackupCatalog.endsInTheFuture(backup, now) ? futureEnd(backup) : null);
    }

    private static String futureEnd(Backup backup) {
        return "status.completionTimestamp (%s) or the end of status.timeRange lies in the future, so the Backup may not expire in time, and never counts as the latest. Correct it, or delete the Backup."
                .formatted(backup.status().completionTimestamp());
    }

    static boolean hasExpired(BackupStatus status, Instant now) {
        return status.expiration() != null && !now.isBefore(status.expiration());
    }

    Uni<Outcome<BackupStatus>> run() {
        BackupStatus status = withExpiry(backup, pass.now());
        if (!status.equals(backup.status()) || !hasExpired(status, pass.now())) {
            return just(Outcome.save(status).requeueAt(pass, Optional.ofNullable(status.expiration())));
        }
        if (!new OtherBackups(pass, backup).areKnown()) {
            return just(Outcome.unchanged());
        }
        return Uni.combine()
                .all()
                .unis(
                        BackupHolds.read(pass, backup),
                        pass.fresh(Kind.BACKUP_POLICY, backup.getSpec().backupPolicyName()))
                .withUni(this::isStillNeeded)
                .chain(needed -> needed
                        ? keep()
                        : deleteOnSecondLook(requireNonNull(status.expiration()).toString()));
    }

    private Uni<Boolean> isStillNeeded(BackupHolds holds, Optional<BackupPolicy> policy) {
        List<Backup> retained = policy.filter(
                        found -> "retainLatestBackup".equals(found.getSpec().retentionPolicy()))
                .map(found -> holds.catalog().latestOf(Meta.name(found), pass.now()))
                .orElse(List.of());
        return retained.stream().anyMatch(latest -> latest.name().equals(backup.name()))
                ? just(true)
                : holds.dependentOrReader(retained).map(Optional::isPresent);
    }

    private Uni<Outcome<BackupStatus>> keep() {
        return (Meta.annotation(backup, UNNEEDED).isPresent() ? mark(NullNode.getInstance()) : done())
                .replaceWith(Outcome.<BackupStatus>unchanged().requeueAfter(BackupHolds.RECHECK));
    }

    /** The Backup's last write may be days old, so it gets a new one as the marker of {@link OtherBackups}. */
    private Uni<Outcome<BackupStatus>> deleteOnSecondLook(String expiration) {
        return (Meta.annotation(backup, UNNEEDED).equals(Optional.of(expiration))
                        ? pass.api().deleteUnchanged(Kind.BACKUP, backup)
                        : mark(StringNode.valueOf(expiration)))
                .replaceWith(Outcome.<BackupStatus>unchanged());
    }

    private Uni<Void> mark(JsonNode value) {
        ObjectNode metadata = Json.MAPPER.createObjectNode();
        metadata.putObject("annotations").set(UNNEEDED, value);
        return pass.api()
                .patch(Kind.BACKUP, backup, Map.of("metadata", metadata))
                .replaceWithVoid();
    }
}
