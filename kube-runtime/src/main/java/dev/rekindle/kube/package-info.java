/** Non-blocking access to the API server. Nothing is sent until a Uni is subscribed, and results arrive on the subscriber's context. */
@NullMarked
package dev.rekindle.kube;

import org.jspecify.annotations.NullMarked;
