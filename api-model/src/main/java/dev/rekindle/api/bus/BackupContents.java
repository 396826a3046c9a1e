package dev.rekindle.api.bus;

import java.util.List;

/** As much of a Backup as a scale-out needs to know. */
public record BackupContents(String uid, List<String> volumes, boolean hasPostReady) {}
