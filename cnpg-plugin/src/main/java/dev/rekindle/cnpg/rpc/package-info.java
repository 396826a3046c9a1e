/** The gRPC plumbing that the plugin's controller and its sidecar share. */
@NullMarked
package dev.rekindle.cnpg.rpc;

import org.jspecify.annotations.NullMarked;
