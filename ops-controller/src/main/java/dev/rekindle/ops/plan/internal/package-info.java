/** Pure decisions about an OpsRequest that are not part of the public API. */
@NullMarked
package dev.rekindle.ops.plan.internal;

import org.jspecify.annotations.NullMarked;
