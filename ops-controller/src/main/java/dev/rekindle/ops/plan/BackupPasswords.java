package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.ComponentDefinition;
import dev.rekindle.ops.plan.internal.ComponentLoads;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * The encrypted account passwords that a Backup holds.
 *
 * @param cluster the name of the new Cluster
 * @param ciphertexts by the name of a component or sharding, and then by user
 * @param onVolumes whether the Backup fills volumes, whose data then has the accounts already
 */
record BackupPasswords(String cluster, JsonNode ciphertexts, boolean onVolumes) {
    private static final String SYSTEM_ACCOUNT = "apps.kubeblocks.io/system-account";

    static Verdict<BackupPasswords> of(String cluster, ClusterBackup backup, ObjectKey key) {
        try {
            return go(new BackupPasswords(
                    cluster,
                    Json.MAPPER.readTree(backup.accounts()),
                    !backup.volumes().isEmpty()));
        } catch (JacksonException malformed) {
            return refuse(
                    Reason.BackupUnusable,
                    "The annotation %s of Backup %s is not JSON. Correct it, then create the request again."
                            .formatted(Labels.ENCRYPTED_ACCOUNTS, key));
        }
    }

    boolean has(String componentOrSharding, String user) {
        return ciphertexts.path(componentOrSharding).path(user).isString();
    }

    /**
     * Returns the accounts to create for a component, followed by those that it shares with the other shards of its
     * sharding. Only accounts that the ComponentDefinition declares are returned, because KubeBlocks deletes any other.
     */
    Stream<Account> accountsOf(ComponentSource component, ComponentDefinition definition) {
        Stream<Account> own = definition.accountNames().stream()
                .filter(user -> has(component.name(), user))
                .map(user -> ownAccount(component, user));
        Stream<Account> shared = definition.accountNames().stream()
                .filter(user -> component.isShard() && has(component.sharding(), user))
                .map(user -> sharedAccount(component.sharding(), user));
        return Stream.concat(own, shared);
    }

    private Account ownAccount(ComponentSource component, String user) {
        return new Account(
                ComponentLoads.secretName(cluster, component.name(), user),
                user,
                ciphertexts.path(component.name()).path(user).asString(),
                labels(Labels.COMPONENT_NAME, component.name(), user),
                onVolumes && component.isRestored());
    }

    /** KubeBlocks copies an account that all shards share over each shard's own account. */
    private Account sharedAccount(String sharding, String user) {
        return new Account(
                "%s-%s-%s".formatted(cluster, sharding, user),
                user,
                ciphertexts.path(sharding).path(user).asString(),
                labels(Labels.SHARDING_NAME, sharding, user),
                onVolumes);
    }

    /** Removes each {@code secretRef} that would replace a password that the restored data knows. */
    void removeSecretRefs(ComponentSource component) {
        ClusterCopy.objects(component.spec().path("systemAccounts"))
                .filter(account -> has(component.name(), account.path("name").asString("")))
                .forEach(account -> account.remove(List.of("secretRef", "secretRefRevision")));
    }

    private Map<String, String> labels(String ownerLabel, String owner, String user) {
        return Map.of(
                Labels.MANAGED_BY, "kubeblocks", Labels.INSTANCE, cluster, ownerLabel, owner, SYSTEM_ACCOUNT, user);
    }
}
