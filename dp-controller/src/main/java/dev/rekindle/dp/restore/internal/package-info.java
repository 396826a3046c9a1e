/** The Restore reconciler: it pins a plan, carries the plan out one recorded step at a time, and cleans up. */
@NullMarked
package dev.rekindle.dp.restore.internal;

import org.jspecify.annotations.NullMarked;
