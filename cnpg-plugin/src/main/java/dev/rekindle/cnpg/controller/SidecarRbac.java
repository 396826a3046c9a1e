package dev.rekindle.cnpg.controller;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;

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

/** Creates or updates the Role and RoleBinding that let a Cluster's sidecars read its Archives and their Secrets. */
record SidecarRbac(KubeApi api, PostgresCluster cluster) {
    @CheckReturnValue
    Uni<Void> ensure(Collection<Archive> archives) {
        RoleBinding binding = SidecarAccess.binding(cluster);
        return ensureRole(SidecarAccess.reportingRole(cluster, archives))
                // The controller can grant only the rights that it holds, and the first release's chart did not give it
                // the right to write a status. The sidecars then report through Events.
                .onFailure(ApiException.withCode(403))
                .recoverWithUni(() -> ensureRole(SidecarAccess.role(cluster, archives)))
                .chain(() -> ensure(Kind.ROLE_BINDING, binding, "subjects", RoleBinding::getSubjects))
                // A conflict means that another replica of the controller is writing the same object.
                .onFailure(ApiException.withCode(409))
                .retry()
                .atMost(2);
    }

    private Uni<Void> ensureRole(Role role) {
        return ensure(Kind.ROLE, role, "rules", Role::getRules);
    }

    private <T extends HasMetadata> Uni<Void> ensure(
            Kind<T> kind, T wanted, String field, Function<T, List<?>> content) {
        return api.get(kind, ObjectKey.of(wanted))
                .chain(found -> found.isEmpty()
                        ? api.create(kind, wanted).replaceWithVoid()
                        : update(kind, found.orElseThrow(), wanted, field, content));
    }

    private <T extends HasMetadata> Uni<Void> update(
            Kind<T> kind, T existing, T wanted, String field, Function<T, List<?>> content) {
        if (servesSomethingElse(cluster, existing, wanted)) {
            throw PluginException.refusal(
                    "%s %s exists and serves something else. Remove it, and the plugin makes its own."
                            .formatted(kind.name(), ObjectKey.of(existing)));
        }
        boolean owned = Meta.controlledBy(existing, cluster.uid());
        Uni<T> upToDate = content.apply(existing).equals(content.apply(wanted))
                ? just(existing)
                : api.patch(kind, existing, Map.of(field, content.apply(wanted)));
        return upToDate.chain(current -> owned ? done() : adopt(kind, current, wanted));
    }

    /**
     * Makes the Cluster the owner, so that the object is deleted with it. A cluster that enforces the permissions of
     * owner references, as OpenShift does, allows that only to those who may delete the object. The sidecars need no
     * owner, so the object then stays as it is.
     */
    private <T extends HasMetadata> Uni<Void> adopt(Kind<T> kind, T existing, T wanted) {
        Map<String, ?> metadata = Map.of("ownerReferences", wanted.getMetadata().getOwnerReferences());
        return api.patch(kind, existing, Map.of("metadata", metadata))
                .replaceWithVoid()
                .onFailure(ApiException.withCode(403))
                .recoverWithNull();
    }

    /**
     * Whether an existing Role or RoleBinding must be left alone. An object without an owner, or owned by an earlier
     * Cluster of the same name, may be taken over: a namespace that was restored from a backup looks like that.
     */
    static boolean servesSomethingElse(PostgresCluster cluster, HasMetadata existing, HasMetadata wanted) {
        boolean hasOtherOwner = Meta.controller(existing)
                .filter(owner ->
                        !owner.getKind().equals("Cluster") || !owner.getName().equals(cluster.name()))
                .isPresent();
        boolean bindsOtherRole = existing instanceof RoleBinding binding
                && !binding.getRoleRef().equals(((RoleBinding) wanted).getRoleRef());
        return hasOtherOwner || bindsOtherRole;
    }
}
