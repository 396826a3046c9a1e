/**
 * Verifies a target Pod against the objects that own it, and derives its topology and service version, as a pure
 * function.
 */
@NullMarked
package dev.rekindle.dispatch.verify;

import org.jspecify.annotations.NullMarked;
