/** Parts of a pass that the controllers share. They are no public API. */
@NullMarked
package dev.rekindle.kube.control.internal;

import org.jspecify.annotations.NullMarked;
