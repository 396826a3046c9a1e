/** The verticles that take Backups where KubeBlocks is not installed. */
@NullMarked
package dev.rekindle.dp.backup;

import org.jspecify.annotations.NullMarked;
