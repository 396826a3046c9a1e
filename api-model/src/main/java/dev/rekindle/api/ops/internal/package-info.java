/** Facts about an OpsRequest that several modules need. They are not part of the public API. */
@NullMarked
package dev.rekindle.api.ops.internal;

import org.jspecify.annotations.NullMarked;
