/** Steps of the standalone controllers. They are no public API. */
@NullMarked
package dev.rekindle.dp.backup.internal;

import org.jspecify.annotations.NullMarked;
