/** Decides on which nodes a Job may put a workload's volumes. This package is not part of the public API. */
@NullMarked
package dev.rekindle.dispatch.render.internal;

import org.jspecify.annotations.NullMarked;
