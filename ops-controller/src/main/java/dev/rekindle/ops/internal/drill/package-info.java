/** The controller of RestoreDrills. */
@NullMarked
package dev.rekindle.ops.internal.drill;

import org.jspecify.annotations.NullMarked;
