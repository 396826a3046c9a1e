/** Facts about a Restore that several modules need. They are not part of the public API. */
@NullMarked
package dev.rekindle.api.restore.internal;

import org.jspecify.annotations.NullMarked;
