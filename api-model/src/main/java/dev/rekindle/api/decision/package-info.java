/** The vocabulary of a decision: go ahead, wait for a named thing, or refuse. */
@NullMarked
package dev.rekindle.api.decision;

import org.jspecify.annotations.NullMarked;
