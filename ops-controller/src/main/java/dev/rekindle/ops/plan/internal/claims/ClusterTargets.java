package dev.rekindle.ops.plan.internal.claims;

import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.plan.Account;
import dev.rekindle.ops.plan.internal.ComponentLoads;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * Pairs the source targets of a Backup with the components of a KubeBlocks Cluster that names it in spec.restore.
 *
 * @param spec the Cluster's spec
 * @param shards the names of the shards that exist, by the name of their sharding
 */
public record ClusterTargets(String cluster, JsonNode spec, Map<String, List<String>> shards, ClusterBackup backup) {

    private List<String> namesIn(String list) {
        return spec.path(list)
                .valueStream()
                .map(entry -> entry.path("name").asString(""))
                .toList();
    }

    /**
     * Gives the target of each component that gets data. Any other component starts empty.
     *
     * @param named the source target that was asked for, which counts only if the Backup has several. The name of a
     * sharding stands for all its shards
     */
    public Verdict<Map<String, ClusterBackup.Target>> byComponent(@Nullable String named) {
        List<ClusterBackup.Target> all = backup.targets();
        boolean meansAll = named == null || all.size() == 1 || sharding().equals(Optional.of(named));
        List<ClusterBackup.Target> targets = all.stream()
                .filter(target -> meansAll || target.name().equals(named))
                .toList();
        if (targets.isEmpty()) {
            return Verdict.refuse(
                    Reason.SourceTargetUnknown,
                    "The Backup has no target named %s. It has: %s. For a Backup of several shards, leave the name out."
                            .formatted(
                                    named,
                                    Text.list(all.stream()
                                            .map(ClusterBackup.Target::name)
                                            .toList())));
        }
        return sharding().map(name -> ofShards(name, targets)).orElseGet(() -> ofComponents(targets));
    }

    private Optional<String> sharding() {
        List<String> shardings = namesIn("shardings");
        return shardings.stream()
                .filter(name -> name.equals(backup.part())
                        || backup.targets().stream()
                                .anyMatch(target -> target.component().startsWith(name + "-"))
                        || (shardings.size() == 1 && namesIn("componentSpecs").isEmpty()))
                .findFirst();
    }

    /** KubeBlocks gives shards random names. As it does itself, they get the targets in the order of those names. */
    private Verdict<Map<String, ClusterBackup.Target>> ofShards(String sharding, List<ClusterBackup.Target> targets) {
        int wanted = spec.path("shardings")
                .get(namesIn("shardings").indexOf(sharding))
                .path("shards")
                .asInt(0);
        List<String> names =
                shards.getOrDefault(sharding, List.of()).stream().sorted().toList();
        if (wanted != targets.size()) {
            return Verdict.refuse(
                    Reason.SourceTargetAmbiguous,
                    "Sharding %s has %d shards, but %d source targets are to be restored. Give it as many shards as the Backup has targets, leave source-target-name out, and change the number of shards afterwards."
                            .formatted(sharding, wanted, targets.size()));
        }
        return names.size() == wanted
                ? Verdict.go(IntStream.range(0, wanted).boxed().collect(toMap(names::get, targets::get)))
                : Verdict.waitFor(
                        Reason.WorkloadNotReady,
                        "Waiting for KubeBlocks to create all %d shards of sharding %s.".formatted(wanted, sharding));
    }

    private Verdict<Map<String, ClusterBackup.Target>> ofComponents(List<ClusterBackup.Target> targets) {
        List<String> components = namesIn("componentSpecs");
        if (components.size() == 1 && targets.size() == 1) {
            return Verdict.go(Map.of(components.get(0), targets.get(0)));
        }
        Map<String, ClusterBackup.Target> paired =
                targets.stream().collect(toMap(this::componentOf, target -> target, (one, other) -> one));
        return paired.size() == targets.size() && components.containsAll(paired.keySet())
                ? Verdict.go(paired)
                : Verdict.refuse(
                        Reason.SourceTargetAmbiguous,
                        "The Backup's targets are of the components %s, and Cluster %s has %s. Each target needs a component of its old name. Rename the components, or choose one target with source-target-name."
                                .formatted(
                                        Text.list(targets.stream()
                                                .map(this::componentOf)
                                                .toList()),
                                        cluster,
                                        Text.list(components)));
    }

    private String componentOf(ClusterBackup.Target target) {
        return target.component().isEmpty() ? backup.part() : target.component();
    }

    /** Gives the Backup's volume for each claim that gets data. A component with data must have one of the Backup's volumes, if it has any. */
    public Verdict<Map<String, String>> volumes(PodClaims group) {
        Map<String, String> volumes = new TreeMap<>();
        group.claims()
                .forEach((volume, claim) -> Optional.of(volume)
                        .filter(backup.volumes()::contains)
                        .ifPresent(held -> volumes.put(Meta.name(claim), held)));
        return volumes.isEmpty() && (!backup.volumes().isEmpty() || !backup.loads())
                ? Verdict.refuse(
                        Reason.NothingToRestore,
                        "The Backup holds the volumes: %s. Pod %s has: %s. It would start empty. Name the claim templates as the Backup does."
                                .formatted(
                                        Text.list(backup.volumes()),
                                        group.pod(),
                                        Text.list(group.claims().keySet())))
                : Verdict.go(volumes);
    }

    /** Gives the accounts of every component whose passwords the Backup holds, under the names that they have in the new Cluster. */
    public Verdict<List<Account>> accounts(Map<String, ClusterBackup.Target> paired) {
        JsonNode passwords;
        try {
            passwords = Json.MAPPER.readTree(backup.accounts());
        } catch (JacksonException malformed) {
            return Verdict.refuse(
                    Reason.BackupUnusable,
                    "The Backup's annotation %s is not JSON. Correct it.".formatted(Labels.ENCRYPTED_ACCOUNTS));
        }
        boolean onVolumes = !backup.volumes().isEmpty();
        Stream<Account> own = Stream.concat(namesIn("componentSpecs").stream(), paired.keySet().stream())
                .distinct()
                .sorted()
                .flatMap(component -> accountsOf(
                        passwords.path(Optional.ofNullable(paired.get(component))
                                .map(this::componentOf)
                                .orElse(component)),
                        user -> ComponentLoads.secretName(cluster, component, user),
                        Labels.COMPONENT_NAME,
                        component,
                        onVolumes && paired.containsKey(component)));
        // KubeBlocks copies an account that all shards share over each shard's own account.
        Stream<Account> shared = namesIn("shardings").stream()
                .flatMap(sharding -> accountsOf(
                        passwords.path(sharding),
                        user -> "%s-%s-%s".formatted(cluster, sharding, user),
                        Labels.SHARDING_NAME,
                        sharding,
                        onVolumes));
        return Verdict.go(Stream.concat(shared, own).toList());
    }

    private Stream<Account> accountsOf(
            JsonNode ciphertexts,
            UnaryOperator<String> secretName,
            String ownerLabel,
            String owner,
            boolean provisioned) {
        return ciphertexts
                .propertyStream()
                .map(user -> new Account(
                        secretName.apply(user.getKey()),
                        user.getKey(),
                        user.getValue().asString(""),
                        Map.of(
                                Labels.MANAGED_BY,
                                "kubeblocks",
                                Labels.INSTANCE,
                                cluster,
                                ownerLabel,
                                owner,
                                "apps.kubeblocks.io/system-account",
                                user.getKey()),
                        provisioned));
    }
}
