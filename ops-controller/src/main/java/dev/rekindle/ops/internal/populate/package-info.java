/** The volume populator, which fills the claims that name a BackupSource. Start at {@code BackupSourceReconciler}. */
@NullMarked
package dev.rekindle.ops.internal.populate;

import org.jspecify.annotations.NullMarked;
