/** The address, proxy and credentials of a connection to the API server. They are not part of the public API. */
@NullMarked
package dev.rekindle.kube.connection.internal;

import org.jspecify.annotations.NullMarked;
