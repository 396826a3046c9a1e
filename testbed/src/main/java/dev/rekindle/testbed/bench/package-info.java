/** The benchmark. */
@NullMarked
package dev.rekindle.testbed.bench;

import org.jspecify.annotations.NullMarked;
