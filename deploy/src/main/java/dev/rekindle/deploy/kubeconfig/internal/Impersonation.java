package dev.rekindle.deploy.kubeconfig.internal;

import static io.fabric8.kubernetes.client.utils.Utils.isNotNullOrEmpty;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.kube.connection.internal.KubeconfigException;
import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.client.Config;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;

/** Carries a user's as, as-groups, as-uid and as-user-extra into fabric8's configuration. */
final class Impersonation {
    private Impersonation() {}

    static void apply(AuthInfo user, Config config) {
        List<String> groups = requireNonNullElse(user.getAsGroups(), List.of());
        Map<String, List<String>> extras = requireNonNullElse(user.getAsUserExtra(), Map.of());
        boolean hasUid = isNotNullOrEmpty(user.getAsUid());
        if (!isNotNullOrEmpty(user.getAs())) {
            if (hasUid || !groups.isEmpty() || !extras.isEmpty()) {
                throw new KubeconfigException(
                        "The kubeconfig's user has as-groups, as-uid or as-user-extra, but no as. Name the user to impersonate in as.");
            }
            return;
        }
        if (isNotNullOrEmpty(config.getImpersonateUsername())) {
            throw new KubeconfigException(
                    "Both the kubeconfig's as and KUBERNETES_IMPERSONATE_USERNAME name a user to impersonate. Remove one of them.");
        }
        config.setImpersonateUsername(user.getAs());
        config.setImpersonateGroups(groups.toArray(String[]::new));
        config.setImpersonateExtras(extras.entrySet().stream()
                .collect(toMap(
                        extra -> forHeaderName(extra.getKey()),
                        extra -> requireNonNullElse(extra.getValue(), List.of()))));
        if (hasUid) {
            config.setCustomHeaders(Map.of("Impersonate-Uid", user.getAsUid()));
        }
    }

    /** A key such as example.com/team becomes part of a header's name, which the API server percent-decodes. */
    private static String forHeaderName(String key) {
        return URLEncoder.encode(key, UTF_8).replace("+", "%20");
    }
}
