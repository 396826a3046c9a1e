package dev.rekindle.api.peer;

import static java.util.Comparator.comparingInt;

import dev.rekindle.api.restore.PrepareDataConfig;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a KubeBlocks ComponentDefinition says about new instances: their bounds, placement, accounts and roles. */
public record ComponentDefinition(
        @Nullable ReplicasLimit replicasLimit,
        PrepareDataConfig.@Nullable Scheduling runtime,
        Map<String, Object> lifecycleActions,
        List<SystemAccount> systemAccounts,
        List<ReplicaRole> roles) {
    public static final ComponentDefinition UNKNOWN =
            new ComponentDefinition(null, null, Map.of(), List.of(), List.of());

    public record SystemAccount(String name, boolean initAccount) {}

    public record ReplicaRole(String name, int updatePriority) {}

    public List<String> accountNames() {
        return systemAccounts.stream().map(SystemAccount::name).toList();
    }

    /** The account that scripts log in with. */
    public Optional<String> loginAccount() {
        return Stream.concat(systemAccounts.stream().filter(SystemAccount::initAccount), systemAccounts.stream())
                .map(SystemAccount::name)
                .findFirst();
    }

    /** The role that is updated last, which is the role that takes writes. */
    public Optional<String> leadingRole() {
        return roles.stream().max(comparingInt(ReplicaRole::updatePriority)).map(ReplicaRole::name);
    }

    public record ReplicasLimit(int minReplicas, int maxReplicas) {}

    /** Whether KubeBlocks streams a peer's data into every new replica. */
    public boolean loadsNewReplicas() {
        return lifecycleActions.containsKey("dataDump") && lifecycleActions.containsKey("dataLoad");
    }

    public static ComponentDefinition of(GenericKubernetesResource definition) {
        return Views.section(definition, "spec", ComponentDefinition.class);
    }
}
