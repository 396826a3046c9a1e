package dev.rekindle.dp.importing.internal;

import dev.rekindle.api.dataprotection.Backup;
import java.util.Optional;

/** What import has found in one folder of a repository. */
public sealed interface Finding {

    String folder();

    /** The Backup that the folder is known to hold. */
    default Optional<Backup> backupIfAny() {
        if (this instanceof Registered registered) {
            return Optional.of(registered.backup());
        }
        return this instanceof Whole whole ? Optional.of(whole.backup()) : Optional.empty();
    }

    /** A Backup object for this folder exists already. */
    record Registered(String folder, Backup backup) implements Finding {}

    /** The folder holds a whole Backup, which is to be registered as given. */
    record Whole(String folder, Backup backup) implements Finding {}

    /** The folder holds a log, whose present range must be read before it is registered. */
    record Log(String folder, Backup backup) implements Finding {}

    /** The folder has no stored Backup object. It is a log of KubeBlocks or of release 77490fa, or an unfinished Backup. */
    record Undescribed(String folder) implements Finding {}

    /** The folder cannot be imported. The reason says what was found and what to do. */
    record Damaged(String folder, String reason) implements Finding {}
}
