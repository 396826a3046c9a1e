/** Steps that the kinds of request share. They are no public API. */
@NullMarked
package dev.rekindle.ops.internal;

import org.jspecify.annotations.NullMarked;
