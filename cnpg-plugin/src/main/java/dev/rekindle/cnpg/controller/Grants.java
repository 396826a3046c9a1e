package dev.rekindle.cnpg.controller;

import static dev.rekindle.kube.Async.done;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.SidecarAccess;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.rbac.Role;
import io.fabric8.kubernetes.api.model.rbac.RoleBinding;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Keeps a Cluster's Role and RoleBinding as they should be. */
record Grants(KubeApi api, PostgresCluster cluster) {

    @CheckReturnValue
    Uni<Void> ensure(Collection<Archive> archives) {
        Role role = SidecarAccess.role(cluster, archives);
        RoleBinding binding = SidecarAccess.binding(cluster);
        return ensure(Kind.ROLE, role, "rules", Role::getRules)
                .chain(() -> ensure(Kind.ROLE_BINDING, binding, "subjects", RoleBinding::getSubjects))
                // Another replica may be doing the same.
                .onFailure(ApiException.withCode(409))
                .retry()
                .atMost(2);
    }

    private <T extends HasMetadata> Uni<Void> ensure(
            Kind<T> kind, T wanted, String field, Function<T, List<?>> content) {
        return api.get(kind, ObjectKey.of(wanted)).chain(found -> {
            if (found.isEmpty()) {
                return api.create(kind, wanted).replaceWithVoid();
            }
            T existing = found.orElseThrow();
            if (isAnothers(existing, wanted)) {
                throw PluginException.refusal(
                        "%s %s exists and serves something else. Remove it, and the plugin makes its own."
                                .formatted(kind.name(), ObjectKey.of(existing)));
            }
            return Meta.controlledBy(existing, cluster.uid())
                            && content.apply(existing).equals(content.apply(wanted))
                    ? done()
                    : api.patch(
                                    kind,
                                    existing,
                                    Map.of(
                                            field,
                                            content.apply(wanted),
                                            "metadata",
                                            Map.of(
                                                    "ownerReferences",
                                                    wanted.getMetadata().getOwnerReferences())))
                            .replaceWithVoid();
        });
    }

    /** One without an owner, or of an earlier Cluster of this name, is taken over: that is how a restored namespace looks. */
    private boolean isAnothers(HasMetadata existing, HasMetadata wanted) {
        return Meta.controller(existing)
                        .filter(owner -> !owner.getKind().equals("Cluster")
                                || !owner.getName().equals(cluster.name()))
                        .isPresent()
                || (existing instanceof RoleBinding binding
                        && !binding.getRoleRef().equals(((RoleBinding) wanted).getRoleRef()));
    }
}
