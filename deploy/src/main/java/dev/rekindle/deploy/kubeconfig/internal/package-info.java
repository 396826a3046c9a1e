/** The parts of a kubeconfig that fabric8 does not read as kubectl does. They are not part of the public API. */
@NullMarked
package dev.rekindle.deploy.kubeconfig.internal;

import org.jspecify.annotations.NullMarked;
