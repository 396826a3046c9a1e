/** The demo: real PostgreSQL, backed up and restored on a real Kubernetes. */
@NullMarked
package dev.rekindle.testbed.demo;

import org.jspecify.annotations.NullMarked;
