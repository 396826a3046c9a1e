/** The kind RestoreDrill, which proves on a schedule that backups restore. */
@NullMarked
package dev.rekindle.api.drill;

import org.jspecify.annotations.NullMarked;
