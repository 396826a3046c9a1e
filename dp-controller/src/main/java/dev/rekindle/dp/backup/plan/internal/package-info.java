/** Pure decisions of the standalone controllers. They are no public API. */
@NullMarked
package dev.rekindle.dp.backup.plan.internal;

import org.jspecify.annotations.NullMarked;
