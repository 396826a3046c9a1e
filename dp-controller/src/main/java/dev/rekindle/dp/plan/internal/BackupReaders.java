package dev.rekindle.dp.plan.internal;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.drill.CurrentRun;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.internal.RequestedBackups;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds the work that still needs a Backup's files. */
public final class BackupReaders {
    private BackupReaders() {}

    /**
     * Finds a Restore or an OpsRequest, of any namespace, that has not ended and that reads the Backup or may come to
     * read it.
     */
    public static Optional<HasMetadata> first(
            BackupCatalog catalog, Backup backup, List<Restore> restores, List<OpsRequest> requests) {
        Map<RestoreSpec.BackupRef, Boolean> known = new HashMap<>();
        Predicate<RestoreSpec.BackupRef> mayRead =
                named -> known.computeIfAbsent(named, reference -> catalog.mayRead(reference, backup));
        return Stream.<HasMetadata>concat(
                        restores.stream().filter(restore -> reads(restore, Meta.uid(backup), mayRead)),
                        requests.stream().filter(request -> reads(request, Meta.uid(backup), mayRead)))
                .findFirst();
    }

    /**
     * Whether the drill's current run needs the Backup, before its Restore exists or after that has ended. A run of another
     * namespace counts once it has chosen, since only then has its consent been checked.
     */
    public static boolean reads(RestoreDrill drill, BackupCatalog catalog, Backup backup) {
        CurrentRun run = drill.status().current();
        if (run == null || drill.getSpec().backup() == null || Meta.terminating(drill)) {
            return false;
        }
        DrillPlan plan = run.plan();
        return plan == null
                ? drill.namespace().equals(backup.getMetadata().getNamespace())
                        && catalog.mayRead(drill.reference(), backup)
                : plan.backup() != null && catalog.mayRead(plan.backup(), backup);
    }

    private static boolean reads(Restore restore, String uid, Predicate<RestoreSpec.BackupRef> mayRead) {
        if (Meta.settled(restore, restore.status().ended())) {
            return false;
        }
        RestorePlan plan = restore.status().plan();
        return plan == null
                ? mayRead.test(restore.getSpec().backup())
                : plan.backups().stream().anyMatch(pinned -> pinned.uid().equals(uid));
    }

    private static boolean reads(OpsRequest request, String uid, Predicate<RestoreSpec.BackupRef> mayRead) {
        if (request.status().ended()) {
            return false;
        }
        return RequestedBackups.pinned(request).contains(uid)
                || (RequestedBackups.mayChooseMore(request)
                        && RequestedBackups.named(request).stream().anyMatch(mayRead));
    }
}
