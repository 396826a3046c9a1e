/** Watches, the caches that they fill, and who is woken when something changes. */
@NullMarked
package dev.rekindle.kube.watch;

import org.jspecify.annotations.NullMarked;
