/** The OpsRequest type Restore, which creates a KubeBlocks Cluster from a Backup. */
@NullMarked
package dev.rekindle.ops.internal.clusterrestore;

import org.jspecify.annotations.NullMarked;
