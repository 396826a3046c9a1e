/** The dry run: the controllers' own planners, chained from request to Restores to plan to Jobs. */
@NullMarked
package dev.rekindle.deploy.forecast;

import org.jspecify.annotations.NullMarked;
