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
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** The passwords that a Backup holds, by component or sharding and then by user. */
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

    boolean holds(PlannedComponent member, String user) {
        return ciphertexts.path(member.name()).path(user).isString();
    }

    /** Only those that its definition declares: KubeBlocks deletes any other. */
    Stream<Account> of(PlannedComponent member, ComponentDefinition definition) {
        return definition.accountNames().stream()
                .filter(user -> holds(member, user))
                .map(user -> new Account(
                        Account.secretName(cluster, member.name(), user),
                        user,
                        ciphertexts.path(member.name()).path(user).asString(),
                        labels(Labels.COMPONENT_NAME, member.name(), user),
                        onVolumes && member.source().isPresent()));
    }

    /** Those that all shards share. KubeBlocks copies them over each shard's own. */
    Stream<Account> sharedBy(String sharding, ComponentDefinition definition) {
        return definition.accountNames().stream()
                .filter(user -> ciphertexts.path(sharding).path(user).isString())
                .map(user -> new Account(
                        "%s-%s-%s".formatted(cluster, sharding, user),
                        user,
                        ciphertexts.path(sharding).path(user).asString(),
                        labels(Labels.SHARDING_NAME, sharding, user),
                        onVolumes));
    }

    private Map<String, String> labels(String partLabel, String part, String user) {
        return Map.of(Labels.MANAGED_BY, "kubeblocks", Labels.INSTANCE, cluster, partLabel, part, SYSTEM_ACCOUNT, user);
    }
}
