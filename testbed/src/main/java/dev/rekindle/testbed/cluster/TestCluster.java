package dev.rekindle.testbed.cluster;

import java.nio.file.Path;

/** A real Kubernetes that exists until it is closed, or until this process ends in any way. */
public interface TestCluster extends AutoCloseable {

    enum Form {
        /** etcd and the API server. Nothing runs Pods, collects garbage or binds claims. */
        API,
        /** One node, with DNS and a default StorageClass. */
        NODE
    }

    /** Starts a cluster from {@link ClusterProvider#ofThisMachine this machine's provider}. */
    static TestCluster start(Form form) {
        return switch (ClusterProvider.ofThisMachine()) {
            case K3S -> new K3sCluster(form);
            case NATIVE -> NativeCluster.start(form);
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
