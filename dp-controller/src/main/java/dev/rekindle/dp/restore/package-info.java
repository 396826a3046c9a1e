/** The Restore verticle: reads what the planner needs, and carries out what it decides. */
@NullMarked
package dev.rekindle.dp.restore;

import org.jspecify.annotations.NullMarked;
