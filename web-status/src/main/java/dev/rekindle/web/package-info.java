/** The dashboard, the JSON API and the health probes. All of it is read from the Restores themselves. */
@NullMarked
package dev.rekindle.web;

import org.jspecify.annotations.NullMarked;
