/**
 * The reconcilers that {@code --standalone} adds, for Backups, their schedules, their repositories and what they are
 * taken by.
 */
@NullMarked
package dev.rekindle.dp.backup.internal;

import org.jspecify.annotations.NullMarked;
