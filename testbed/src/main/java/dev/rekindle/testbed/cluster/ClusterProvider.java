package dev.rekindle.testbed.cluster;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.testbed.TestbedException;
import org.testcontainers.DockerClientFactory;

/** What a test cluster is made of. */
public enum ClusterProvider {
    /** k3s in a container. */
    K3S,
    /** Kubernetes' own binaries, run by root on Debian. */
    NATIVE;

    /** k3s if a Docker engine answers, and otherwise native. REKINDLE_CLUSTER=k3s or native overrides the choice. */
    public static ClusterProvider ofThisMachine() {
        return switch (requireNonNullElse(System.getenv("REKINDLE_CLUSTER"), "")) {
            case "k3s" -> K3S;
            case "native" -> NATIVE;
            case "" -> DockerClientFactory.instance().isDockerAvailable() ? K3S : NATIVE;
            default -> throw new TestbedException("REKINDLE_CLUSTER must be k3s, native or unset.");
        };
    }
}
