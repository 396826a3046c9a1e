/** The parts that the watches are made of. They are not part of the public API. */
@NullMarked
package dev.rekindle.kube.watch.internal;

import org.jspecify.annotations.NullMarked;
