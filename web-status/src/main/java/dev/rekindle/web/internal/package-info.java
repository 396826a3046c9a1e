/** The parts of the dashboard and the metrics that the command line wires up. */
@NullMarked
package dev.rekindle.web.internal;

import org.jspecify.annotations.NullMarked;
