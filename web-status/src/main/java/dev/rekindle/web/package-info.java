/** The dashboard, the JSON API, the health probes and the metrics. They only read, from the cached objects. */
@NullMarked
package dev.rekindle.web;

import org.jspecify.annotations.NullMarked;
