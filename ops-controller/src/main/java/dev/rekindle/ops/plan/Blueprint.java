package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.Limits;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.peer.Cluster;
import dev.rekindle.api.peer.ComponentDefinition;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceBuilder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** All that a request of type Restore creates. Equal inputs give an equal blueprint, so each pass can work it out again. */
public final class Blueprint {
    private final OpsRequest request;
    private final ClusterBackup backup;
    private final ClusterCopy copy;
    private final Map<String, ComponentDefinition> definitions;
    private final Map<PlannedComponent, List<Growth.Replica>> members;
    private final BackupPasswords accounts;
    private final List<String> warnings = new ArrayList<>();

    private Blueprint(
            OpsRequest request,
            ClusterBackup backup,
            ClusterCopy copy,
            Map<String, ComponentDefinition> definitions,
            Map<PlannedComponent, List<Growth.Replica>> members,
            BackupPasswords accounts) {
        this.request = request;
        this.backup = backup;
        this.copy = copy;
        this.definitions = definitions;
        this.members = members;
        this.accounts = accounts;
    }

    /** The definitions are those that the copy names and that exist. */
    public static Verdict<Blueprint> of(
            OpsRequest request, ClusterBackup backup, ClusterCopy copy, Map<String, ComponentDefinition> definitions) {
        ObjectKey key = ClusterRestores.backup(request);
        Optional<String> missing = copy.definitionNames()
                .filter(name -> !definitions.containsKey(name))
                .findFirst();
        if (missing.isPresent()) {
            return waitFor(
                    Reason.DefinitionNotFound,
                    "Waiting for ComponentDefinition \"%s\", which the Cluster of Backup %s ran on. Install that version of its addon."
                            .formatted(missing.orElseThrow(), key));
        }
        return BackupPasswords.of(request.getSpec().clusterNameOrEmpty(), backup, key)
                .then(accounts -> PlannedComponent.of(copy, backup, key).then(members -> {
                    // A reference would replace the password that the data knows.
                    members.forEach(member -> ClusterCopy.objects(member.spec().path("systemAccounts"))
                            .filter(account ->
                                    accounts.holds(member, account.path("name").asString("")))
                            .forEach(account -> account.remove(List.of("secretRef", "secretRefRevision"))));
                    ClusterWorkload workload = new ClusterWorkload(
                            copy.object(),
                            members.stream()
                                    .collect(toMap(
                                            PlannedComponent::name,
                                            member -> requireNonNull(definitions.get(member.definitionName())))));
                    return Verdict.all(members.stream()
                                    .map(member -> workload.instancesOf(member.view()))
                                    .toList())
                            .then(replicas -> {
                                Map<PlannedComponent, List<Growth.Replica>> all = new LinkedHashMap<>();
                                IntStream.range(0, members.size())
                                        .forEach(index -> all.put(members.get(index), replicas.get(index)));
                                Blueprint blueprint = new Blueprint(request, backup, copy, definitions, all, accounts);
                                blueprint.warn();
                                return Verdict.unless(blueprint.objection(), blueprint);
                            });
                }));
    }

    private Stream<PlannedComponent> restored() {
        return members.keySet().stream().filter(member -> member.source().isPresent());
    }

    private List<Growth.Replica> replicas(PlannedComponent member) {
        return requireNonNull(members.get(member));
    }

    private ComponentDefinition definition(PlannedComponent member) {
        return requireNonNull(definitions.get(member.definitionName()));
    }

    private Optional<Problem> objection() {
        String source = "Backup " + ClusterRestores.backup(request);
        if (backup.volumes().isEmpty() && !backup.loads()) {
            return Optional.of(
                    Reason.NothingToRestore.because(
                            source
                                    + " fills no volume and has no postReady step, so the Cluster would be empty. Check its ActionSet and its method's targetVolumes."));
        }
        long instances = restored().mapToLong(member -> replicas(member).size()).sum();
        if (instances > Limits.INSTANCES_PER_REQUEST) {
            return Optional.of(Reason.LimitExceeded.because(
                    "The Cluster has %d instances to restore, and the limit is %d. Lower the replicas in the Backup's snapshot, and scale out afterwards."
                            .formatted(instances, Limits.INSTANCES_PER_REQUEST)));
        }
        return restored()
                .flatMap(member -> replicas(member).isEmpty()
                        ? Stream.of("Component %s has no replicas to put it in".formatted(member.name()))
                        : replicas(member).stream()
                                .filter(replica -> !backup.volumes().isEmpty()
                                        && claims(replica).isEmpty())
                                .map(replica -> "Instance %s has none of its volumes (%s), so it would start empty"
                                        .formatted(replica.name(), Text.list(backup.volumes()))))
                .findFirst()
                .map(fault -> Reason.NothingToRestore.because(
                        "%s cannot be restored. %s. Correct the Backup's snapshot.".formatted(source, fault)));
    }

    private void warn() {
        warnings.addAll(copy.warnings());
        Set<String> filled = restored()
                .flatMap(member -> Stream.of(member.name(), member.sharding()))
                .collect(toSet());
        Stream.concat(
                        members.keySet().stream().map(PlannedComponent::name),
                        copy.view().shardings().stream().map(Cluster.Sharding::name))
                .filter(name -> !filled.contains(name))
                .forEach(name -> warnings.add("The Backup holds no data of %s, which starts empty.".formatted(name)));
        restored().forEach(member -> {
            backup.volumes().stream()
                    .filter(volume -> replicas(member).stream()
                            .anyMatch(replica -> !claims(replica).containsKey(volume)))
                    .forEach(volume -> warnings.add(
                            "The Backup holds volume %s, for which %s has no claim template, so that volume is not restored."
                                    .formatted(volume, member.name())));
            definition(member).accountNames().stream()
                    .filter(user -> !accounts.holds(member, user))
                    .forEach(user -> warnings.add(
                            "The Backup holds no password of account %s in %s. KubeBlocks will choose one, which the restored data may not know."
                                    .formatted(user, member.name())));
        });
    }

    private Map<String, String> claims(Growth.Replica replica) {
        return replica.claims(backup.volumes());
    }

    /** With the mark by which the request knows it again. */
    public GenericKubernetesResource cluster() {
        GenericKubernetesResource cluster = copy.object();
        cluster.getMetadata().setLabels(Map.of(Labels.OPS_UID, request.uid()));
        return cluster;
    }

    public String digest() {
        return Names.digest(Json.write(List.of(
                backup.uid(),
                copy.tree(),
                accounts().stream().map(Account::secretName).toList())));
    }

    public List<Account> accounts() {
        return members.keySet().stream()
                .flatMap(member -> Stream.concat(
                        accounts.of(member, definition(member)),
                        member.sharding().isEmpty()
                                ? Stream.of()
                                : accounts.sharedBy(member.sharding(), definition(member))))
                .distinct()
                .toList();
    }

    /**
     * KubeBlocks names a new shard at random, but takes over a Component that bears the sharding's labels. Until then
     * such a Component runs nothing, because it lacks its Cluster's UID.
     */
    public List<GenericKubernetesResource> shards() {
        return restored()
                .filter(member -> !member.sharding().isEmpty())
                .map(member -> {
                    GenericKubernetesResource component = new GenericKubernetesResourceBuilder()
                            .withApiVersion(Kind.COMPONENT.apiVersion())
                            .withKind(Kind.COMPONENT.name())
                            .withNewMetadata()
                            .withNamespace(request.getMetadata().getNamespace())
                            .withName(componentName(member))
                            .withLabels(Map.of(
                                    Labels.MANAGED_BY,
                                    "kubeblocks",
                                    Labels.INSTANCE,
                                    request.getSpec().clusterNameOrEmpty(),
                                    Labels.COMPONENT_NAME,
                                    member.name(),
                                    Labels.SHARDING_NAME,
                                    member.sharding(),
                                    Labels.OPS_UID,
                                    request.uid()))
                            .endMetadata()
                            .build();
                    ObjectNode spec = member.spec()
                            .deepCopy()
                            .retain(
                                    "replicas",
                                    "serviceVersion",
                                    "volumeClaimTemplates",
                                    "flatInstanceOrdinal",
                                    "enableInstanceAPI");
                    component.setAdditionalProperty("spec", spec.put("compDef", member.definitionName()));
                    return component;
                })
                .toList();
    }

    /** The ShardingDefinitions of the restored shards. */
    public Stream<String> shardingDefinitions() {
        return ClusterCopy.objects(copy.tree().at("/spec/shardings"))
                .filter(sharding -> restored()
                        .anyMatch(member ->
                                member.sharding().equals(sharding.path("name").asString(""))))
                .map(sharding -> sharding.path("shardingDef").asString(""));
    }

    private String componentName(PlannedComponent member) {
        return request.getSpec().clusterNameOrEmpty() + "-" + member.name();
    }

    /** The claims of every component, restored or not. An old one would put old data into the new Cluster. */
    public List<String> claimNames() {
        return members.values().stream()
                .flatMap(List::stream)
                .flatMap(replica -> replica.volumes().stream().map(replica::claimName))
                .toList();
    }

    /** Also those that KubeBlocks will create. */
    public List<String> secretNames() {
        return Stream.concat(
                        accounts().stream().map(Account::secretName),
                        members.keySet().stream()
                                .flatMap(member -> definition(member).accountNames().stream()
                                        .map(user -> Account.secretName(
                                                request.getSpec().clusterNameOrEmpty(), member.name(), user))))
                .distinct()
                .toList();
    }

    public ScaleOutPlan instances() {
        return new ScaleOutPlan(
                "",
                restored()
                        .map(member -> new ScaleOutPlan.Part(
                                member.name(),
                                0,
                                replicas(member).size(),
                                "",
                                "",
                                backup.uid(),
                                replicas(member).stream()
                                        .map(replica -> new ScaleOutPlan.NewInstance(
                                                replica.name(),
                                                replica.ordinal(),
                                                claims(replica),
                                                backup.volumes().isEmpty() ? "" : replica.restoreName(request),
                                                null))
                                        .toList()))
                        .toList(),
                List.copyOf(warnings));
    }

    /** One for each instance. None for a logical Backup. */
    public List<Restore> fillings() {
        return restored()
                .flatMap(member -> replicas(member).stream()
                        .filter(replica -> !claims(replica).isEmpty())
                        .map(replica -> ClusterRestores.filling(request, targetName(member), replica, backup)))
                .toList();
    }

    public List<NewClusterPlan.Load> loads() {
        return restored()
                .filter(member -> backup.loads())
                .map(member -> {
                    ComponentDefinition definition = definition(member);
                    boolean copyPerPod = member.source().orElseThrow().copyPerPod();
                    return new NewClusterPlan.Load(
                            member.name(),
                            targetName(member),
                            // Each Pod gets its own copy, whatever its role.
                            copyPerPod ? null : definition.leadingRole().orElse(null),
                            definition
                                    .loginAccount()
                                    .map(user -> Account.secretName(
                                            request.getSpec().clusterNameOrEmpty(), member.name(), user))
                                    .orElse(null),
                            copyPerPod,
                            backup.mounts(),
                            definition.lifecycleActions().containsKey("postProvision"),
                            Names.fit(Names.uid8(request) + "-" + componentName(member) + "-postready"),
                            null);
                })
                .toList();
    }

    private static @Nullable String targetName(PlannedComponent member) {
        return member.source()
                .map(ClusterBackup.Target::name)
                .filter(name -> !name.isEmpty())
                .orElse(null);
    }
}
