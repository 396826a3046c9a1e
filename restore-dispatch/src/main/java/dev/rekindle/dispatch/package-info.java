/** The dispatch verticle, which alone creates restore Jobs. */
@NullMarked
package dev.rekindle.dispatch;

import org.jspecify.annotations.NullMarked;
