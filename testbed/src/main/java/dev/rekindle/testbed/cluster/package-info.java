/** Throw-away Kubernetes clusters. */
@NullMarked
package dev.rekindle.testbed.cluster;

import org.jspecify.annotations.NullMarked;
