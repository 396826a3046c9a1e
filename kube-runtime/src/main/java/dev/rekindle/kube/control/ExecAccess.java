package dev.rekindle.kube.control;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ServiceAccount;
import io.fabric8.kubernetes.api.model.ServiceAccountBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.rbac.Role;
import io.fabric8.kubernetes.api.model.rbac.RoleBinding;
import io.fabric8.kubernetes.api.model.rbac.RoleBindingBuilder;
import io.fabric8.kubernetes.api.model.rbac.RoleBuilder;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.Map;

/** Creates the service account of an exec Job. The account may enter one Pod, and is deleted with the Job. */
public final class ExecAccess {
    private ExecAccess() {}

    @CheckReturnValue
    public static Uni<Verdict<Job>> grant(Pass pass, Job job, String pod) {
        String name = Meta.name(job);
        ObjectMeta metadata = Meta.childOf(job, name, Map.of(Labels.MANAGED_BY, "rekindle"));
        Role role = new RoleBuilder()
                .withMetadata(metadata)
                .addNewRule()
                .withApiGroups("")
                .withResources("pods")
                .withResourceNames(pod)
                .withVerbs("get")
                .endRule()
                .addNewRule()
                .withApiGroups("")
                .withResources("pods/exec")
                .withResourceNames(pod)
                .withVerbs("get", "create")
                .endRule()
                .build();
        RoleBinding binding = new RoleBindingBuilder()
                .withMetadata(metadata)
                .withNewRoleRef("rbac.authorization.k8s.io", "Role", name)
                .addNewSubject()
                .withKind("ServiceAccount")
                .withName(name)
                .withNamespace(pass.namespace())
                .endSubject()
                .build();
        ServiceAccount account =
                new ServiceAccountBuilder().withMetadata(metadata).build();
        // The account comes last. The Job's Pod cannot start without it, and so cannot start without its rights.
        return Step.of(Children.ensure(pass, Kind.ROLE, role))
                .then(() -> Step.of(Children.ensure(pass, Kind.ROLE_BINDING, binding)))
                .then(() -> Step.of(Children.ensure(pass, Kind.SERVICE_ACCOUNT, account)))
                .replaceWith(job)
                .verdict();
    }
}
