/** Reads and checks the manifests for {@code rekindle plan}, in the encodings and layouts that people save them in. */
@NullMarked
package dev.rekindle.deploy.input;

import org.jspecify.annotations.NullMarked;
