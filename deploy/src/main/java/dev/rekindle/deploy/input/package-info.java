/** Reads manifests as people save them. */
@NullMarked
package dev.rekindle.deploy.input;

import org.jspecify.annotations.NullMarked;
