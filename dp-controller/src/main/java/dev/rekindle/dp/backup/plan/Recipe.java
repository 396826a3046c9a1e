package dev.rekindle.dp.backup.plan;

import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupType;

/** The objects that say how a Backup is taken: its BackupPolicy, method, ActionSet and BackupRepo. */
public record Recipe(BackupPolicy policy, BackupMethod method, ActionSet actionSet, BackupRepo repo) {

    public BackupType type() {
        return actionSet.type().orElseThrow();
    }
}
