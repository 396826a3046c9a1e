/** The few fields that Rekindle reads of other products' kinds. They are views: nothing is ever written back from them. */
@NullMarked
package dev.rekindle.api.peer;

import org.jspecify.annotations.NullMarked;
