/** The container beside PostgreSQL. Its work is plain blocking code on threads of its own, and an interrupt cancels it. */
@NullMarked
package dev.rekindle.cnpg.sidecar;

import org.jspecify.annotations.NullMarked;
