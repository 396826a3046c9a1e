/** The building blocks of a flow. They are not part of the public API. */
@NullMarked
package dev.rekindle.kube.internal;

import org.jspecify.annotations.NullMarked;
