/** Views that are no part of the public API. */
@NullMarked
package dev.rekindle.web.view.internal;

import org.jspecify.annotations.NullMarked;
