/** Derives the facts about a target Pod from the objects above it, as a pure function. */
@NullMarked
package dev.rekindle.dispatch.verify;

import org.jspecify.annotations.NullMarked;
