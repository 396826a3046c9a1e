package dev.rekindle.dp.backup.internal;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Trimmed;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/**
 * Reads the Backups of a namespace without listing them. A write to one Backup serves as a marker: once the cache holds
 * that write, it is as good as a list that was made at that moment.
 */
record OtherBackups(Pass pass, Backup marker) {
    /** Until this holds, a pass should do nothing. The cache's catching up brings the next pass. */
    boolean areKnown() {
        Caches caches = new Caches(pass);
        return !caches.isWhole(Kind.BACKUP) || caches.hasCaughtUpWith(Kind.BACKUP, marker);
    }

    /**
     * Gives the Backups, the marker among them. The others may be {@linkplain Trimmed trimmed}.
     *
     * @param matters whether a Backup that cannot be decoded must fail the read
     */
    Uni<List<Backup>> read(Predicate<JsonNode> matters) {
        Caches caches = new Caches(pass);
        if (!caches.isWhole(Kind.BACKUP) || !caches.hasCaughtUpWith(Kind.BACKUP, marker)) {
            return pass.api().listBeyondDoubt(Kind.BACKUP, Query.in(pass.namespace()), matters);
        }
        return just(caches.peekAll(Kind.BACKUP).stream()
                .map(Trimmed::keptFields)
                .filter(backup -> backup.getMetadata().getNamespace().equals(pass.namespace()))
                .map(backup -> backup.name().equals(marker.name()) ? marker : backup)
                .toList());
    }
}
