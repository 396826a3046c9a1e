package dev.rekindle.dp.plan;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.kube.model.Names;
import java.util.List;
import java.util.Optional;

/**
 * A Backup that can be restored, with its method, ActionSet and type. Only a Backup of volume snapshots can lack an
 * ActionSet.
 */
public record Source(Backup backup, BackupMethod method, Optional<ActionSet> actionSet, BackupType type) {

    public String name() {
        return backup.name();
    }

    public Optional<ActionSet.JobStep> prepareData() {
        return actionSet.map(set -> set.restoreSteps().prepareData());
    }

    /** Returns the postReady steps. A volume snapshot holds the whole database, so no step runs after it. */
    public List<ActionSet.Step> postReady() {
        return method.takesSnapshots()
                ? List.of()
                : actionSet.map(set -> set.restoreSteps().postReady()).orElse(List.of());
    }

    /**
     * Returns a digest of everything that a Restore takes from an ActionSet, so that a later change can be detected.
     */
    public static String digest(ActionSet actionSet) {
        return Names.digest(Json.write(List.of(actionSet.getSpec().env(), actionSet.restoreSteps())));
    }

    /** Tells whether restoring this Backup writes into claims, by a prepareData Job or from volume snapshots. */
    public boolean fillsVolumes() {
        return prepareData().isPresent() || method.takesSnapshots();
    }
}
