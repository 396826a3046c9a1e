/** Event-bus messages that only the controllers use. */
@NullMarked
package dev.rekindle.api.bus.internal;

import org.jspecify.annotations.NullMarked;
