package dev.rekindle.deploy;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.Config;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that choose a cluster, as kubectl spells them. */
final class ClusterOptions {
    @Option(
            names = "--kubeconfig",
            paramLabel = "FILE",
            description = "The kubeconfig to use. By default KUBECONFIG, ~/.kube/config or the Pod's service account.")
    private @Nullable Path kubeconfig;

    @Option(
            names = "--context",
            paramLabel = "NAME",
            description = "The kubeconfig's context to use. By default the current context.")
    private @Nullable String context;

    /** The namespace that was given, or else the context's. */
    static String namespace(@Nullable String given, Config cluster) {
        return given != null ? given : requireNonNullElse(cluster.getNamespace(), "default");
    }

    Config config() {
        return Kubeconfigs.asKubectl(kubeconfig, context);
    }
}
