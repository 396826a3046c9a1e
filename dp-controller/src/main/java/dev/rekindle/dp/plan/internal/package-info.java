/** Pure decisions that planning and retention share. They are no public API. */
@NullMarked
package dev.rekindle.dp.plan.internal;

import org.jspecify.annotations.NullMarked;
