/** Turns one slot of a step into a Job, as a pure function. */
@NullMarked
package dev.rekindle.dispatch.render;

import org.jspecify.annotations.NullMarked;
