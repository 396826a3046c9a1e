/** Pure decisions that the controllers share. They are no public API. */
@NullMarked
package dev.rekindle.kube.model.internal;

import org.jspecify.annotations.NullMarked;
