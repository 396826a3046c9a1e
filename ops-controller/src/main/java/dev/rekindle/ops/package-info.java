/** The OpsRequest verticle: reads what the planner needs, and carries out what it decides. */
@NullMarked
package dev.rekindle.ops;

import org.jspecify.annotations.NullMarked;
