/** Judges whether each policy protects its database. Everything here is a pure function of objects and a time. */
@NullMarked
package dev.rekindle.dp.protection.internal;

import org.jspecify.annotations.NullMarked;
