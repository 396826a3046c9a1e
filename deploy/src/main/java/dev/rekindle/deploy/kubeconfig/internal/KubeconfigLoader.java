package dev.rekindle.deploy.kubeconfig.internal;

import static io.fabric8.kubernetes.client.utils.Utils.isNotNullOrEmpty;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.rekindle.kube.connection.internal.ClientCertificate;
import dev.rekindle.kube.connection.internal.Credential;
import dev.rekindle.kube.connection.internal.Credentials;
import dev.rekindle.kube.connection.internal.KubeconfigException;
import dev.rekindle.kube.connection.internal.Proxies;
import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.Context;
import io.fabric8.kubernetes.api.model.NamedAuthInfo;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.fabric8.kubernetes.client.utils.Utils;
import java.io.File;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Loads kubeconfig files in two steps. First fabric8 merges the files, which runs nothing, so that the caller can check
 * the context. Then {@link #complete} adds what fabric8 leaves out.
 */
public final class KubeconfigLoader {
    private final Config config;
    private final Map<String, AuthInfo> users = new HashMap<>();
    private final Map<String, Cluster> clusters = new HashMap<>();

    private KubeconfigLoader(Config config) {
        this.config = config;
    }

    /** Merges the files, of which the first to define a name wins. A parser's exception can quote a credential. */
    public static KubeconfigLoader ofFiles(List<File> files, @Nullable String context) {
        KubeconfigLoader loader = new KubeconfigLoader(Config.empty());
        KubeConfigUtils.merge(
                loader.config,
                context,
                files.stream().map(loader::parse).toArray(io.fabric8.kubernetes.api.model.Config[]::new));
        return loader;
    }

    /** Merges the files of KUBECONFIG or ~/.kube/config. Without such a file, it uses the Pod's service account. */
    public static KubeconfigLoader ofEnvironment(@Nullable String context) {
        List<File> files = Config.getKubeconfigFilenames().stream()
                .map(File::new)
                .filter(file -> file.isFile() && file.length() > 0)
                .toList();
        if (files.isEmpty()
                || !Utils.getSystemPropertyOrEnvVar(Config.KUBERNETES_AUTH_TRYKUBECONFIG_SYSTEM_PROPERTY, true)) {
            return new KubeconfigLoader(Config.autoConfigure(context));
        }
        KubeconfigLoader loader = ofFiles(files, context);
        Config.configFromSysPropsOrEnvVars(loader.config);
        // This makes fabric8 look in all the files again when it renews a token.
        loader.config.setAutoConfigure(true);
        return loader;
    }

    private io.fabric8.kubernetes.api.model.Config parse(File file) {
        var kubeconfig = KubeConfigUtils.parseConfig(file.getAbsoluteFile());
        Stream.ofNullable(kubeconfig.getClusters())
                .flatMap(List::stream)
                .forEach(named -> clusters.putIfAbsent(named.getName(), named.getCluster()));
        Stream.ofNullable(kubeconfig.getUsers())
                .flatMap(List::stream)
                .filter(named -> named.getUser() != null)
                .forEach(this::takeOverExec);
        return kubeconfig;
    }

    /** Hides the user's exec plugin from fabric8, which would run it while it merges. */
    private void takeOverExec(NamedAuthInfo named) {
        users.putIfAbsent(named.getName(), named.getUser());
        named.setUser(named.getUser().edit().withExec(null).build());
    }

    /** The name of the context that was chosen. It is the current context if the one that was asked for is unknown. */
    public Optional<String> context() {
        return Optional.ofNullable(config.getCurrentContext()).map(NamedContext::getName);
    }

    public List<String> contexts() {
        return config.getContexts().stream().map(NamedContext::getName).toList();
    }

    /**
     * Gives the configuration with its impersonation, proxy and credentials. It blocks while an exec plugin runs.
     *
     * @param environment the variables that may name a proxy
     */
    public Config complete(Map<String, String> environment) {
        AuthInfo user = ofContext(Context::getUser).map(users::get).orElseGet(AuthInfo::new);
        Cluster cluster = ofContext(Context::getCluster).map(clusters::get).orElseGet(Cluster::new);
        Impersonation.apply(user, config);
        Proxies.choose(config, cluster.getProxyUrl(), environment);
        credentials(user, cluster, ClientCertificate.of(config).isPresent()).ifPresent(this::provide);
        return config;
    }

    private Optional<String> ofContext(Function<Context, String> field) {
        return Optional.ofNullable(config.getCurrentContext())
                .map(NamedContext::getContext)
                .map(field);
    }

    /** The result is empty if fabric8 can renew the user's credential itself. */
    private Optional<Credentials> credentials(AuthInfo user, Cluster cluster, boolean hasCertificate) {
        String token = requireNonNullElse(config.getAutoOAuthToken(), "");
        if (isNotNullOrEmpty(user.getTokenFile())) {
            return Optional.of(new TokenFile(besideUser(config, user.getTokenFile())).credentials(token));
        }
        if (user.getAuthProvider() != null
                && !"oidc".equalsIgnoreCase(user.getAuthProvider().getName())
                && token.isEmpty()
                && !hasCertificate) {
            throw new KubeconfigException(
                    "The kubeconfig's user has the auth-provider %s, which cannot be used. Replace it with that provider's exec plugin."
                            .formatted(user.getAuthProvider().getName()));
        }
        if (user.getExec() == null) {
            return Optional.empty();
        }
        // As in kubectl, a plugin is not run for a user who has any other credential.
        if (hasCertificate || !token.isEmpty() || isNotNullOrEmpty(config.getUsername())) {
            return Optional.of(new Credentials(
                    Credential.fromFile(token), previous -> completedFuture(Credential.fromFile(token))));
        }
        return Optional.of(new ExecPlugin(user.getExec(), cluster, config).credentials());
    }

    private void provide(Credentials credentials) {
        config.setOauthTokenProvider(new BlockingProvider(credentials));
        // A fabric8 client that is made from this configuration asks the provider only for tokens.
        credentials.latest().certificate().ifPresent(issued -> {
            config.setClientCertData(issued.chain());
            config.setClientKeyData(issued.key());
            config.setClientKeyAlgo(Config.getKeyAlgorithm(null, issued.key()));
        });
    }

    /** Resolves a path from the folder of the file that defines the user. */
    static Path besideUser(Config config, String path) {
        return config.getFileWithAuthInfo().toPath().resolveSibling(path);
    }

    /** Only fabric8's own client calls {@link #getToken}, which blocks during a renewal. */
    private record BlockingProvider(Credentials credentials) implements Credentials.Provider {
        @Override
        public String getToken() {
            return credentials.current().join().token();
        }
    }
}
