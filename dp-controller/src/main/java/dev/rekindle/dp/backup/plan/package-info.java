/** Every decision about taking a Backup, as pure functions. */
@NullMarked
package dev.rekindle.dp.backup.plan;

import org.jspecify.annotations.NullMarked;
