package dev.rekindle.testbed.cluster;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.testbed.TestbedException;
import java.nio.file.Path;
import org.testcontainers.DockerClientFactory;

/** A real Kubernetes that exists until it is closed, or until this process ends in any way. */
public interface TestCluster extends AutoCloseable {

    enum Form {
        /** etcd and the API server. Nothing runs Pods, collects garbage or binds claims. */
        API,
        /** One node, with DNS and a default StorageClass. */
        NODE
    }

    /**
     * Starts k3s if a Docker engine answers, and otherwise Kubernetes' own binaries. REKINDLE_CLUSTER=k3s or native
     * overrides the choice.
     */
    static TestCluster start(Form form) {
        return switch (requireNonNullElse(System.getenv("REKINDLE_CLUSTER"), "")) {
            case "k3s" -> new K3sCluster(form);
            case "native" -> NativeCluster.start(form);
            case "" ->
                DockerClientFactory.instance().isDockerAvailable() ? new K3sCluster(form) : NativeCluster.start(form);
            default -> throw new TestbedException("REKINDLE_CLUSTER must be k3s, native or unset.");
        };
    }

    /** A kubeconfig for this cluster alone, with an administrator's rights. */
    Path kubeconfig();

    /** Makes the image available to Pods, and gives the name to run it by. */
    String load(Image image);

    /** Kills the API server, and returns when its successor runs. */
    void restartApiServer();

    @Override
    void close();
}
