package dev.rekindle.deploy;

import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import java.nio.file.Path;
import java.util.List;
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

    Config config() {
        Config config =
                kubeconfig == null ? Kubeconfigs.fromEnvironment(context) : Kubeconfigs.from(kubeconfig, context);
        // For an unknown name, fabric8 falls back on the current context, which may be a different cluster.
        if (context != null
                && (config.getCurrentContext() == null
                        || !context.equals(config.getCurrentContext().getName()))) {
            List<String> names =
                    config.getContexts().stream().map(NamedContext::getName).toList();
            throw new StartException(
                    "The kubeconfig has no context %s. It has: %s.".formatted(context, Text.list(names)));
        }
        return config;
    }
}
