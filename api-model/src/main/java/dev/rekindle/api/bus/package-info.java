/** The addresses and messages by which verticles meet. Messages pass by reference and are never changed. */
@NullMarked
package dev.rekindle.api.bus;

import org.jspecify.annotations.NullMarked;
