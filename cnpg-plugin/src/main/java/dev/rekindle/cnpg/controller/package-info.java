/** The hooks that CloudNativePG's operator calls. */
@NullMarked
package dev.rekindle.cnpg.controller;

import org.jspecify.annotations.NullMarked;
