package dev.rekindle.api.dataprotection;

import java.util.Optional;
import java.util.stream.Stream;

/** What an ActionSet's backups depend on. */
public enum BackupType {
    Full,
    Selective,
    Differential,
    Incremental,
    Continuous;

    public static Optional<BackupType> named(String name) {
        return Stream.of(values()).filter(type -> type.name().equals(name)).findFirst();
    }
}
