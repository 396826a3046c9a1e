/** The operation that puts a StatefulSet back to an earlier moment. {@code RollbackOperation} lists its stages. */
@NullMarked
package dev.rekindle.ops.internal.rollback;

import org.jspecify.annotations.NullMarked;
