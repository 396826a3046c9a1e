/**
 * The container beside PostgreSQL. Each gRPC service is a class named {@code *Service}. The work behind the
 * services is plain blocking code on worker threads, and an interrupt cancels it.
 */
@NullMarked
package dev.rekindle.cnpg.sidecar;

import org.jspecify.annotations.NullMarked;
