package dev.rekindle.dp.plan;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.kube.model.Names;
import java.util.List;
import java.util.Optional;

/** A Backup that can be restored. Only a snapshot can do without an ActionSet. */
public record Source(Backup backup, BackupMethod method, Optional<ActionSet> actionSet, BackupType type) {

    public String name() {
        return backup.name();
    }

    public Optional<ActionSet.JobStep> prepareData() {
        return actionSet.map(set -> set.restoreSteps().prepareData());
    }

    /** A snapshot holds the database whole, so nothing is loaded after it. */
    public List<ActionSet.Step> postReady() {
        return method.takesSnapshots()
                ? List.of()
                : actionSet.map(set -> set.restoreSteps().postReady()).orElse(List.of());
    }

    /** Identifies all that a restore takes from an ActionSet. */
    public static String digest(ActionSet actionSet) {
        return Names.digest(Json.write(List.of(actionSet.getSpec().env(), actionSet.restoreSteps())));
    }
}
