/** The OpsRequest type HorizontalScaling, which adds replicas on the data of a Backup. */
@NullMarked
package dev.rekindle.ops.internal.scaleout;

import org.jspecify.annotations.NullMarked;
