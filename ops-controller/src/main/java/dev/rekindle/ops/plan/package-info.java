/**
 * The decisions about an OpsRequest, as pure functions: which instances, claims and Restores a scale-out or a Cluster
 * restore needs, and when it may go on.
 */
@NullMarked
package dev.rekindle.ops.plan;

import org.jspecify.annotations.NullMarked;
