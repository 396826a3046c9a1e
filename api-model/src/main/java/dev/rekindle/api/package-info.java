/** What every module shares: object keys, labels, limits and the JSON form of resources. */
@NullMarked
package dev.rekindle.api;

import org.jspecify.annotations.NullMarked;
