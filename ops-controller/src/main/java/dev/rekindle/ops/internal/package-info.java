/**
 * The OpsRequest reconciler, and the {@link dev.rekindle.ops.internal.Operation} interface through which it runs each
 * type.
 */
@NullMarked
package dev.rekindle.ops.internal;

import org.jspecify.annotations.NullMarked;
