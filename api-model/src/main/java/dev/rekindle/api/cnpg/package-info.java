/** The Archive kind, and what Rekindle reads of a CloudNativePG Cluster. */
@NullMarked
package dev.rekindle.api.cnpg;

import org.jspecify.annotations.NullMarked;
