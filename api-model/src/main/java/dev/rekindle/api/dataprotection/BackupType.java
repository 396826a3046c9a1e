package dev.rekindle.api.dataprotection;

import java.util.Optional;
import java.util.stream.Stream;

/** The type of an ActionSet's Backups, which decides what other Backups a restore needs. */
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
