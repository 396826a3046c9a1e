package dev.rekindle.api.dataprotection;

import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The type of an ActionSet's Backups, which decides what other Backups a restore needs. */
public enum BackupType {
    Full,
    Selective,
    Differential,
    Incremental,
    Continuous;

    private static final Map<String, BackupType> BY_NAME =
            Stream.of(values()).collect(Collectors.toMap(BackupType::name, type -> type));

    public static Optional<BackupType> named(String name) {
        return Optional.ofNullable(BY_NAME.get(name));
    }
}
