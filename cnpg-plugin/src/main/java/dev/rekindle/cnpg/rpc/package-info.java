/** The gRPC server that both the controller and the sidecar are. */
@NullMarked
package dev.rekindle.cnpg.rpc;

import org.jspecify.annotations.NullMarked;
