/** A stand-in for CloudNativePG: it makes the host's calls, through a Go client. */
@NullMarked
package dev.rekindle.testbed.cnpg;

import org.jspecify.annotations.NullMarked;
