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
 * by name.
 */
public final class SidecarAccess {
    private SidecarAccess() {}

    public static Role role(PostgresCluster cluster, Collection<Archive> archives) {
        Stream<String> secrets = archives.stream()
                .flatMap(archive -> archive.configuration().repositories().stream())
                .flatMap(ArchiveConfiguration.Repository::secrets)
                .map(ArchiveConfiguration.SecretKey::name);
        Stream<PolicyRule> rules = Stream.concat(
                readRule(
                        HasMetadata.getGroup(Archive.class),
                        "archives",
                        archives.stream().map(Meta::name)),
                readRule("", "secrets", secrets));
        return new RoleBuilder()
                .withMetadata(metadata(cluster))
                .withRules(rules.toList())
                .build();
    }

    /** Without names there must be no rule, because a rule without resourceNames grants access to every object. */
    private static Stream<PolicyRule> readRule(String group, String resource, Stream<String> names) {
        List<String> sorted =
                names.filter(name -> !name.isEmpty()).distinct().sorted().toList();
        return sorted.isEmpty()
                ? Stream.of()
                : Stream.of(new PolicyRuleBuilder()
                        .withApiGroups(group)
                        .withResources(resource)
                        .withVerbs("get")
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
