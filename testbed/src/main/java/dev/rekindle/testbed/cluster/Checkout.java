package dev.rekindle.testbed.cluster;

import java.net.URI;
import java.nio.file.Path;

/** The source tree that the testbed was built in. */
public final class Checkout {
    private Checkout() {}

    public static Path root() {
        // The code source is either testbed/target/classes or the jar beside it.
        return Path.of(URI.create(Checkout.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toString()))
                .resolve("../../..")
                .normalize();
    }
}
