package dev.rekindle.api.bus;

import dev.rekindle.api.restore.Restore;

/** Asks what plan a Restore would get, before it exists. */
public record RestoreQuestion(Waiter waiter, Restore restore) {}
