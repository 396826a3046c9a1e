package dev.rekindle.deploy;

import dev.rekindle.deploy.kubeconfig.internal.KubeconfigLoader;
import dev.rekindle.kube.connection.internal.KubeconfigException;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.client.Config;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Loads the configuration of the cluster to talk to. Loading blocks while the user's exec plugin runs. */
public final class Kubeconfigs {
    private Kubeconfigs() {}

    /** Loads the current context of this file, and ignores the environment. */
    public static Config from(Path file) {
        return complete(read(file, null), Map.of());
    }

    /**
     * Loads the named context, or else the current one, with the environment's proxy. Without a file it looks where
     * kubectl would look, and otherwise uses the Pod's service account.
     */
    static Config asKubectl(@Nullable Path file, @Nullable String context) {
        KubeconfigLoader loader = file == null ? readDefault(context) : read(file, context);
        // For an unknown name, fabric8 falls back on the current context, which may be a different cluster.
        if (context != null && loader.context().filter(context::equals).isEmpty()) {
            throw new StartException(
                    "The kubeconfig has no context %s. It has: %s.".formatted(context, Text.list(loader.contexts())));
        }
        return complete(loader, System.getenv());
    }

    private static KubeconfigLoader readDefault(@Nullable String context) {
        try {
            return KubeconfigLoader.ofEnvironment(context);
        } catch (RuntimeException malformed) {
            throw new StartException(
                    "The kubeconfig in KUBECONFIG or ~/.kube/config cannot be read. Check it with: kubectl config view");
        }
    }

    private static KubeconfigLoader read(Path file, @Nullable String context) {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw new StartException("The kubeconfig " + file + " is not a file that can be read. Check the path.");
        }
        try {
            KubeconfigLoader loader = KubeconfigLoader.ofFiles(List.of(file.toFile()), context);
            if (loader.context().isPresent()) {
                return loader;
            }
        } catch (RuntimeException malformed) {
            // The parser's message is not passed on, because it quotes the file, which holds credentials.
            throw new StartException(
                    file + " is not a kubeconfig. Check it with: kubectl config view --kubeconfig " + file);
        }
        throw new StartException(
                "The kubeconfig " + file + " has no current-context. Set one with: kubectl config use-context");
    }

    private static Config complete(KubeconfigLoader loader, Map<String, String> environment) {
        try {
            return loader.complete(environment);
        } catch (KubeconfigException refusal) {
            throw new StartException(Text.describe(refusal));
        }
    }
}
