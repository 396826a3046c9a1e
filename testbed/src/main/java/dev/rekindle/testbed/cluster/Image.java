package dev.rekindle.testbed.cluster;

import java.util.Locale;

/** The images that the demo and the tests run. */
public enum Image {
    SHELL("shell:testbed", "docker.io/library/busybox:1.37.0"),
    POSTGRES("postgres:15", "docker.io/library/postgres:15.14-bookworm"),
    POSTGRES_18("postgres:18", "docker.io/library/postgres:18.1-trixie"),
    KUBECTL("kubectl:testbed", "registry.k8s.io/kubectl:v1.34.3"),
    MINIO("minio:testbed", "quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z"),
    GRPCURL("grpcurl:testbed", "docker.io/fullstorydev/grpcurl:v1.9.3-alpine"),
    /** Built on the official image named here. */
    DATASAFED_STAND_IN("datasafed-stand-in:testbed", "docker.io/rclone/rclone:1.73.3"),
    /** The two that we ship, built from deploy/Dockerfile. */
    OPERATOR("operator:testbed", ""),
    PLUGIN("plugin:testbed", "");

    private final String local;
    private final String official;

    Image(String local, String official) {
        this.local = local;
        this.official = official;
    }

    /** Its name where a registry can be reached. */
    public String official() {
        return official;
    }

    boolean shipped() {
        return official.isEmpty();
    }

    /** For one that we ship, its stage in the Dockerfile. */
    String stage() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Its name where the testbed builds it. */
    String local() {
        return "localhost/rekindle/" + local;
    }
}
