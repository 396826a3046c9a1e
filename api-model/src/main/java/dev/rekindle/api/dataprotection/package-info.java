/** The backup kinds, with KubeBlocks' group and field names. Phases and types are strings, so that a new one is no decoding error. */
@NullMarked
package dev.rekindle.api.dataprotection;

import org.jspecify.annotations.NullMarked;
