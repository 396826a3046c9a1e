/** Restores and requests as people and scripts see them, for the dashboard and the command line alike. */
@NullMarked
package dev.rekindle.web.view;

import org.jspecify.annotations.NullMarked;
