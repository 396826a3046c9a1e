/** The command line, and the wiring of the verticles. */
@NullMarked
package dev.rekindle.deploy;

import org.jspecify.annotations.NullMarked;
