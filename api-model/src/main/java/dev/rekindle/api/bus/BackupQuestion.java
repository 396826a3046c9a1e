package dev.rekindle.api.bus;

import dev.rekindle.api.ObjectKey;

/** Asks about a Backup, for a Restore that would live in the waiter's namespace. */
public record BackupQuestion(Waiter waiter, ObjectKey backup) {}
