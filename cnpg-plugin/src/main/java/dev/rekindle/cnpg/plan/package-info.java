/** The plugin's decisions, as pure functions. */
@NullMarked
package dev.rekindle.cnpg.plan;

import org.jspecify.annotations.NullMarked;
