/** What a controller is made of: the queue, the reads of one pass, the event bus, and the writes that all controllers share. */
@NullMarked
package dev.rekindle.kube.control;

import org.jspecify.annotations.NullMarked;
