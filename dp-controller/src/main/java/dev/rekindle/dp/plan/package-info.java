/** Every decision about a Restore, as pure functions: which Backups, whose copy, into which claims, and what comes next. */
@NullMarked
package dev.rekindle.dp.plan;

import org.jspecify.annotations.NullMarked;
