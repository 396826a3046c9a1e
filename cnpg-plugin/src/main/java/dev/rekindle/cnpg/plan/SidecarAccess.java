package dev.rekindle.cnpg.plan;

import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.rbac.PolicyRule;
import io.fabric8.kubernetes.api.model.rbac.PolicyRuleBuilder;
import io.fabric8.kubernetes.api.model.rbac.Role;
import io.fabric8.kubernetes.api.model.rbac.RoleBinding;
import io.fabric8.kubernetes.api.model.rbac.RoleBindingBuilder;
import io.fabric8.kubernetes.api.model.rbac.RoleBuilder;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Builds the Role and RoleBinding of a Cluster's sidecars. They may read only that Cluster's Archives and Secrets,
 * by name, and write only the status of the Archive that the Cluster archives to.
 */
public final class SidecarAccess {
    private SidecarAccess() {}

    /** The Role with only the rights that the sidecars cannot work without. */
    public static Role role(PostgresCluster cluster, Collection<Archive> archives) {
        Stream<String> secrets = archives.stream()
                .flatMap(archive -> archive.configuration().repositories().stream())
                .flatMap(ArchiveConfiguration.Repository::secrets)
                .map(ArchiveConfiguration.SecretKey::name);
        Stream<PolicyRule> rules = Stream.concat(
                rule(
                        "get",
                        HasMetadata.getGroup(Archive.class),
                        "archives",
                        archives.stream().map(Meta::name)),
                rule("get", "", "secrets", secrets));
        return new RoleBuilder()
                .withMetadata(metadata(cluster))
                .withRules(rules.toList())
                .build();
    }

    /** Like {@link #role}, with the right to report the stanza's status too. */
    public static Role reportingRole(PostgresCluster cluster, Collection<Archive> archives) {
        Role role = role(cluster, archives);
        Stream<String> archivedTo =
                cluster.use(PostgresCluster.Role.ARCHIVE).stream().map(PostgresCluster.Use::archive);
        Stream<PolicyRule> reporting =
                rule("patch", HasMetadata.getGroup(Archive.class), "archives/status", archivedTo);
        role.setRules(Stream.concat(role.getRules().stream(), reporting).toList());
        return role;
    }

    /** Without names there must be no rule, because a rule without resourceNames grants access to every object. */
    private static Stream<PolicyRule> rule(String verb, String group, String resource, Stream<String> names) {
        List<String> sorted =
                names.filter(name -> !name.isEmpty()).distinct().sorted().toList();
        return sorted.isEmpty()
                ? Stream.of()
                : Stream.of(new PolicyRuleBuilder()
                        .withApiGroups(group)
                        .withResources(resource)
                        .withVerbs(verb)
                        .withResourceNames(sorted)
                        .build());
    }

    public static RoleBinding binding(PostgresCluster cluster) {
        String account = cluster.text("/spec/serviceAccountName");
        ObjectMeta metadata = metadata(cluster);
        return new RoleBindingBuilder()
                .withMetadata(metadata)
                .withNewRoleRef("rbac.authorization.k8s.io", "Role", metadata.getName())
                .addNewSubject()
                .withKind("ServiceAccount")
                .withName(account.isEmpty() ? cluster.name() : account)
                .withNamespace(metadata.getNamespace())
                .endSubject()
                .build();
    }

    private static ObjectMeta metadata(PostgresCluster cluster) {
        return Meta.childOf(cluster.identity(), cluster.name() + "-pgbackrest", Map.of());
    }
}
