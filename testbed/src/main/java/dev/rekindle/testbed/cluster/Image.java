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
    /** The stand-in is built on the official image that is named here. */
    DATASAFED_STAND_IN("datasafed-stand-in:testbed", "docker.io/rclone/rclone:1.73.3"),
    /** Rekindle's own two images are built from deploy/Dockerfile. */
    OPERATOR("operator:testbed", ""),
    PLUGIN("plugin:testbed", "");

    private final String local;
    private final String official;

    Image(String local, String official) {
        this.local = local;
        this.official = official;
    }

    /** The image's name where a registry can be reached. */
    public String official() {
        return official;
    }

    boolean shipped() {
        return official.isEmpty();
    }

    /** The Dockerfile stage of an image that Rekindle ships. */
    String stage() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** The image's name where the testbed builds it. */
    String local() {
        return "localhost/rekindle/" + local;
    }
}
