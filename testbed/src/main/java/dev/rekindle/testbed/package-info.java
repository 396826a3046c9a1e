/** What the demo and the system tests share: manifests, waits and SQL against a cluster. */
@NullMarked
package dev.rekindle.testbed;

import org.jspecify.annotations.NullMarked;
