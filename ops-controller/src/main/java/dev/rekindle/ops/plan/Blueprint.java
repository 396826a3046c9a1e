package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNull;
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
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Everything that an OpsRequest of type Restore creates: the Cluster, its shards, its account Secrets and its Restores.
 * Equal inputs give an equal blueprint, so every pass can compute it again.
 */
public final class Blueprint {
    private final OpsRequest request;
    private final ClusterBackup backup;
    private final ClusterCopy copy;
    private final BackupPasswords passwords;
    private final List<ComponentPlan> components;

    private Blueprint(
            OpsRequest request,
            ClusterBackup backup,
            ClusterCopy copy,
            BackupPasswords passwords,
            List<ComponentPlan> components) {
        this.request = request;
        this.backup = backup;
        this.copy = copy;
        this.passwords = passwords;
        this.components = components;
    }

    /**
     * Plans the new Cluster. This edits the tree of {@code copy}, to remove references to other passwords.
     *
     * @param definitions the ComponentDefinitions that the copy names and that exist, by name
     */
    public static Verdict<Blueprint> of(
            OpsRequest request, ClusterBackup backup, ClusterCopy copy, Map<String, ComponentDefinition> definitions) {
        return new Planner(request, backup, copy, definitions)
                .plan()
                .check(Blueprint::checkBackupHasData)
                .check(Blueprint::checkInstanceLimit)
                .check(Blueprint::checkComponentsCanHoldTheData);
    }

    /** The inputs of a blueprint, and the steps that lead from them to a blueprint that is not checked yet. */
    private record Planner(
            OpsRequest request, ClusterBackup backup, ClusterCopy copy, Map<String, ComponentDefinition> definitions) {
        Verdict<Blueprint> plan() {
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
                    .then(this::planComponents);
        }

        private Verdict<Blueprint> planComponents(BackupPasswords passwords) {
            return ComponentSource.of(copy, backup, ClusterRestores.backup(request))
                    .then(components -> planInstances(components, passwords))
                    .map(plans -> new Blueprint(request, backup, copy, passwords, plans));
        }

        private Verdict<List<ComponentPlan>> planInstances(
                List<ComponentSource> components, BackupPasswords passwords) {
            components.forEach(passwords::removeSecretRefs);
            GenericKubernetesResource cluster = copy.object();
            return Verdict.all(components.stream()
                    .map(component -> planInstancesOf(component, cluster))
                    .toList());
        }

        private Verdict<ComponentPlan> planInstancesOf(ComponentSource component, GenericKubernetesResource cluster) {
            ComponentDefinition definition = requireNonNull(definitions.get(component.definitionName()));
            return new ComponentInstances(cluster, component.typedSpec(), definition)
                    .all()
                    .map(replicas -> new ComponentPlan(request, backup, component, definition, replicas));
        }
    }

    /** Returns the components that get data from the Backup. */
    private Stream<ComponentPlan> restored() {
        return components.stream().filter(plan -> plan.component().isRestored());
    }

    private Optional<Problem> checkBackupHasData() {
        if (!backup.volumes().isEmpty() || backup.loads()) {
            return Optional.empty();
        }
        return Optional.of(Reason.NothingToRestore.because(
                "Backup %s fills no volume and has no postReady step, so the Cluster would be empty. Check its ActionSet and its method's targetVolumes."
                        .formatted(ClusterRestores.backup(request))));
    }

    private Optional<Problem> checkInstanceLimit() {
        long instances = restored().mapToLong(plan -> plan.replicas().size()).sum();
        if (instances <= Limits.INSTANCES_PER_REQUEST) {
            return Optional.empty();
        }
        return Optional.of(Reason.LimitExceeded.because(
                "The Cluster has %d instances to restore, and the limit is %d. Lower the replicas in the Backup's Cluster snapshot, and scale out afterwards."
                        .formatted(instances, Limits.INSTANCES_PER_REQUEST)));
    }

    private Optional<Problem> checkComponentsCanHoldTheData() {
        return restored().flatMap(plan -> plan.checkCanHoldTheData().stream()).findFirst();
    }

    private List<String> warnings() {
        Set<String> withData = restored()
                .flatMap(plan -> Stream.of(plan.name(), plan.component().sharding()))
                .collect(toSet());
        Stream<String> shardings = copy.typedSpec().shardings().stream().map(Cluster.Sharding::name);
        List<String> warnings = new ArrayList<>(copy.warnings());
        Stream.concat(components.stream().map(ComponentPlan::name), shardings)
                .filter(name -> !withData.contains(name))
                .forEach(name -> warnings.add("The Backup holds no data of %s, which starts empty.".formatted(name)));
        restored().flatMap(plan -> plan.warnings(passwords)).forEach(warnings::add);
        return List.copyOf(warnings);
    }

    /** Returns the Cluster to create, labelled with the OpsRequest's UID so that the request can recognise it. */
    public GenericKubernetesResource cluster() {
        GenericKubernetesResource cluster = copy.object();
        cluster.getMetadata().setLabels(Map.of(Labels.OPS_UID, request.uid()));
        return cluster;
    }

    /**
     * Returns a digest of the Backup's UID, the Cluster and the Secrets' names, by which a later pass detects a change.
     */
    public String digest() {
        return Names.digest(Json.write(List.of(
                backup.uid(),
                copy.tree(),
                accounts().stream().map(Account::secretName).toList())));
    }

    /** Returns the accounts whose Secrets are created from the Backup's passwords. */
    public List<Account> accounts() {
        return components.stream()
                .flatMap(plan -> passwords.accountsOf(plan.component(), plan.definition()))
                .distinct()
                .toList();
    }

    /**
     * Returns the Components to create for the restored shards. KubeBlocks gives a new shard a random name, but it
     * adopts an existing Component that has the sharding's labels. Until then such a Component runs nothing, because it
     * lacks its Cluster's UID.
     */
    public List<GenericKubernetesResource> shards() {
        return restored()
                .filter(plan -> plan.component().isShard())
                .map(ComponentPlan::shardObject)
                .toList();
    }

    /** Returns the names of the ShardingDefinitions of the restored shards. */
    public Stream<String> shardingDefinitions() {
        Set<String> restoredShardings =
                restored().map(plan -> plan.component().sharding()).collect(toSet());
        return ClusterCopy.objects(copy.tree().at("/spec/shardings"))
                .filter(sharding ->
                        restoredShardings.contains(sharding.path("name").asString("")))
                .map(sharding -> sharding.path("shardingDef").asString(""));
    }

    /**
     * Returns the names of the claims of every component, restored or not. None may exist yet, because an old claim
     * would put old data into the new Cluster.
     */
    public List<String> claimNames() {
        return components.stream()
                .flatMap(plan -> plan.replicas().stream())
                .flatMap(Growth.Replica::claimNames)
                .toList();
    }

    /** Returns the names of all account Secrets, including those that KubeBlocks will create. */
    public List<String> secretNames() {
        return Stream.concat(
                        accounts().stream().map(Account::secretName),
                        components.stream().flatMap(ComponentPlan::secretNames))
                .distinct()
                .toList();
    }

    /** Returns the restored instances and the warnings, as the OpsRequest's {@code status.plan} holds them. */
    public ScaleOutPlan instances() {
        return new ScaleOutPlan("", restored().map(ComponentPlan::part).toList(), warnings());
    }

    /** Returns the Restores that fill claims: one for each instance, and none for a logical Backup. */
    public List<Restore> fillings() {
        return restored().flatMap(ComponentPlan::prepareDataRestores).toList();
    }

    /**
     * Describes the Restores that run postReady steps: one for each restored component, if the Backup has such steps.
     */
    public List<NewClusterPlan.Load> loads() {
        return backup.loads() ? restored().map(ComponentPlan::postReadyLoad).toList() : List.of();
    }
}
