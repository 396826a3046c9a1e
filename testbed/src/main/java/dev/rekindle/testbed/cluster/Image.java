package dev.rekindle.testbed.cluster;

import java.util.Locale;

/** The images that the demo and the tests run. */
public enum Image {
    SHELL("docker.io/library/busybox:1.37.0"),
    POSTGRES("docker.io/library/postgres:15.14-bookworm"),
    KUBECTL("registry.k8s.io/kubectl:v1.34.3"),
    /** Built on the official image named here. */
    DATASAFED_STAND_IN("docker.io/library/busybox:1.37.0");

    private final String official;

    Image(String official) {
        this.official = official;
    }

    /** Its name where a registry can be reached. */
    public String official() {
        return official;
    }

    String shortName() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Its name where the testbed builds it. */
    String local() {
        return "localhost/rekindle/" + shortName() + ":testbed";
    }
}
