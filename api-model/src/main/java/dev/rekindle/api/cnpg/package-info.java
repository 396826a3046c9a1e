/** The Archive kind, and what we read of a CloudNativePG Cluster. */
@NullMarked
package dev.rekindle.api.cnpg;

import org.jspecify.annotations.NullMarked;
