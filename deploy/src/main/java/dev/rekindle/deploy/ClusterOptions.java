package dev.rekindle.deploy;

import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that choose a cluster, as kubectl spells them. */
final class ClusterOptions {
    @Option(
            names = "--kubeconfig",
            paramLabel = "FILE",
            description = "Otherwise KUBECONFIG, ~/.kube/config or the Pod's account.")
    private @Nullable Path kubeconfig;

    @Option(names = "--context", paramLabel = "NAME", description = "Otherwise the current one.")
    private @Nullable String context;

    Config config() {
        Config config = kubeconfig == null ? Kubeconfigs.usual(context) : Kubeconfigs.from(kubeconfig, context);
        // fabric8 falls back on the current context, which may be another cluster altogether.
        if (context != null
                && (config.getCurrentContext() == null
                        || !context.equals(config.getCurrentContext().getName()))) {
            throw new StartException("The kubeconfig has no context %s. It has: %s."
                    .formatted(
                            context,
                            Text.list(config.getContexts().stream()
                                    .map(NamedContext::getName)
                                    .toList())));
        }
        return config;
    }
}
