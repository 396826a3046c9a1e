/** The decisions of a RestoreDrill, and the objects of its runs. */
@NullMarked
package dev.rekindle.ops.plan.internal.drill;

import org.jspecify.annotations.NullMarked;
