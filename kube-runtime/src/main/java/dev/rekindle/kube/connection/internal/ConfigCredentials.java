package dev.rekindle.kube.connection.internal;

import static io.fabric8.kubernetes.client.utils.Utils.isNullOrEmpty;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.OAuthTokenProvider;
import io.fabric8.kubernetes.client.utils.OpenIDConnectionUtils;
import io.fabric8.kubernetes.client.vertx5.Vertx5HttpClientFactory;
import io.vertx.core.Vertx;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the credentials of a fabric8 configuration. A Pod's token, a token in a kubeconfig and an OIDC login are renewed
 * by fabric8's own code, which blocks.
 */
public final class ConfigCredentials {
    private static final Logger LOG = LoggerFactory.getLogger(ConfigCredentials.class);
    private static final int OIDC_TIMEOUT_SECONDS = 20;

    private final Vertx vertx;
    private final Config config;

    private ConfigCredentials(Vertx vertx, Config config) {
        this.vertx = vertx;
        this.config = config;
    }

    public static Credentials of(Vertx vertx, Config config) {
        OAuthTokenProvider provider = config.getOauthTokenProvider();
        if (provider instanceof Credentials.Provider shared) {
            return shared.credentials();
        }
        if (provider != null) {
            return new Credentials(
                    dueAtOnce(""), previous -> completedFuture(dueAtOnce(requireNonNullElse(provider.getToken(), ""))));
        }
        return new Credentials(
                needsOidcRefresh(config) ? dueAtOnce(tokenOf(config)) : Credential.fromFile(tokenOf(config)),
                new ConfigCredentials(vertx, config)::renew);
    }

    private static Credential dueAtOnce(String token) {
        return new Credential(token, Optional.empty(), Instant.MIN);
    }

    /** Keeps the previous token if no other can be had, since a file may be read while it is being rewritten. */
    private CompletableFuture<Credential> renew(Credential previous) {
        return completedFuture(config)
                .thenApply(Config::refresh)
                .thenCompose(this::newestToken)
                .exceptionally(failure -> {
                    // The failure is not quoted, because a parser's message can hold a credential.
                    LOG.warn("Cannot renew the token, and will go on with the last one. Check the kubeconfig.");
                    return "";
                })
                .thenApply(token -> Credential.fromFile(isNullOrEmpty(token) ? previous.token() : token));
    }

    private CompletableFuture<String> newestToken(Config newest) {
        // If the context is gone, fabric8 falls back on the current context, whose token is for another cluster.
        // The file may also have been replaced by another cluster's, with a context of the same name.
        if (!contextOf(newest).equals(contextOf(config))
                || !ServerAddress.of(newest).equals(ServerAddress.of(config))) {
            return completedFuture("");
        }
        if (!needsOidcRefresh(newest)) {
            return completedFuture(tokenOf(newest));
        }
        return OpenIDConnectionUtils.resolveOIDCTokenFromAuthConfig(
                        config, newest.getAuthProvider().getConfig(), new Vertx5HttpClientFactory(vertx).newBuilder())
                .orTimeout(OIDC_TIMEOUT_SECONDS, TimeUnit.SECONDS);
    }

    private static boolean needsOidcRefresh(Config config) {
        return config.getAuthProvider() != null
                && "oidc".equalsIgnoreCase(config.getAuthProvider().getName())
                && OpenIDConnectionUtils.idTokenExpired(config);
    }

    /** The names of the context and of its user. */
    private static Optional<String> contextOf(Config config) {
        return Optional.ofNullable(config.getCurrentContext())
                .map(named -> named.getName() + "/" + named.getContext().getUser());
    }

    private static String tokenOf(Config config) {
        return requireNonNullElse(config.getOauthToken(), requireNonNullElse(config.getAutoOAuthToken(), ""));
    }
}
