/** A stand-in for CloudNativePG, which makes CloudNativePG's calls to the plugin through a Go client. */
@NullMarked
package dev.rekindle.testbed.cnpg;

import org.jspecify.annotations.NullMarked;
