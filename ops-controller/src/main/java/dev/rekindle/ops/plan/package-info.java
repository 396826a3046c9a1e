/** Every decision about a scale-out, as pure functions: which instances, which claims, which Restores, and whether replicas may rise. */
@NullMarked
package dev.rekindle.ops.plan;

import org.jspecify.annotations.NullMarked;
