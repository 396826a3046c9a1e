package dev.rekindle.deploy;

import io.fabric8.kubernetes.client.Config;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Loads the configuration of the cluster to talk to. */
public final class Kubeconfigs {
    private Kubeconfigs() {}

    /** Looks where kubectl would look, and otherwise uses the Pod's service account. */
    static Config fromEnvironment(@Nullable String context) {
        try {
            return Config.autoConfigure(context);
        } catch (RuntimeException malformed) {
            throw new StartException(
                    "The kubeconfig in KUBECONFIG or ~/.kube/config cannot be read. Check it with: kubectl config view");
        }
    }

    /** Loads the current context of this file, and ignores the environment. */
    public static Config from(Path file) {
        return from(file, null);
    }

    /** Loads the named context of this file, or the current context if none is named. */
    static Config from(Path file, @Nullable String context) {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw new StartException("The kubeconfig " + file + " is not a file that can be read. Check the path.");
        }
        try {
            Config config = Config.fromKubeconfig(context, file.toFile());
            if (config.getCurrentContext() != null) {
                return config;
            }
        } catch (RuntimeException malformed) {
            // The parser's message is not passed on, because it quotes the file, which holds credentials.
            throw new StartException(
                    file + " is not a kubeconfig. Check it with: kubectl config view --kubeconfig " + file);
        }
        throw new StartException(
                "The kubeconfig " + file + " has no current-context. Set one with: kubectl config use-context");
    }
}
