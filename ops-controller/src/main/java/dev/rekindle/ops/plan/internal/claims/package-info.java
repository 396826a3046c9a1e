/** The volume populator's decisions: which claims belong together, and which data each gets. */
@NullMarked
package dev.rekindle.ops.plan.internal.claims;

import org.jspecify.annotations.NullMarked;
