package dev.rekindle.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.BackupSource;
import dev.rekindle.api.restore.Restore;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.ServiceAccount;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicy;
import io.fabric8.kubernetes.api.model.rbac.Role;
import io.fabric8.kubernetes.api.model.rbac.RoleBinding;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import java.net.URLEncoder;
import java.util.List;
import java.util.Locale;

/** A kind of object, and where the API server serves it. */
public record Kind<T extends HasMetadata>(
        String apiVersion, String name, String plural, boolean namespaced, Class<T> type) {
    public static final Kind<Restore> RESTORE = of(Restore.class);
    public static final Kind<OpsRequest> OPS_REQUEST = of(OpsRequest.class);
    public static final Kind<BackupSource> BACKUP_SOURCE = of(BackupSource.class);
    public static final Kind<RestoreDrill> DRILL = of(RestoreDrill.class);
    public static final Kind<Backup> BACKUP = of(Backup.class);
    public static final Kind<BackupPolicy> BACKUP_POLICY = of(BackupPolicy.class);
    public static final Kind<BackupSchedule> BACKUP_SCHEDULE = of(BackupSchedule.class);
    public static final Kind<BackupRepo> BACKUP_REPO = of(BackupRepo.class);
    public static final Kind<ActionSet> ACTION_SET = of(ActionSet.class);

    public static final Kind<Archive> ARCHIVE = of(Archive.class);
    public static final Kind<GenericKubernetesResource> POSTGRES_CLUSTER = peer(PostgresCluster.API_VERSION, "Cluster");
    public static final Kind<GenericKubernetesResource> POSTGRES_BACKUP = peer(PostgresCluster.API_VERSION, "Backup");

    public static final Kind<GenericKubernetesResource> POSTGRES_SCHEDULE =
            peer(PostgresCluster.API_VERSION, "ScheduledBackup");
    public static final Kind<Pod> POD = of(Pod.class);
    public static final Kind<Node> NODE = of(Node.class);
    public static final Kind<Job> JOB = of(Job.class);
    public static final Kind<Event> EVENT = of(Event.class);

    /** The Events that carry a stanza's status. They have a watch of their own, beside that of the warnings. */
    public static final Kind<GenericKubernetesResource> STANZA_EVENT = EVENT.untyped();

    public static final Kind<Secret> SECRET = of(Secret.class);
    public static final Kind<ConfigMap> CONFIG_MAP = of(ConfigMap.class);
    public static final Kind<PersistentVolumeClaim> CLAIM = of(PersistentVolumeClaim.class);
    public static final Kind<PersistentVolume> VOLUME = of(PersistentVolume.class);
    public static final Kind<ResourceQuota> QUOTA = of(ResourceQuota.class);
    public static final Kind<StorageClass> STORAGE_CLASS = of(StorageClass.class);
    public static final Kind<StatefulSet> STATEFUL_SET = of(StatefulSet.class);
    public static final Kind<ServiceAccount> SERVICE_ACCOUNT = of(ServiceAccount.class);
    public static final Kind<Deployment> DEPLOYMENT = of(Deployment.class);
    public static final Kind<NetworkPolicy> NETWORK_POLICY = of(NetworkPolicy.class);
    public static final Kind<Lease> LEASE = of(Lease.class);
    public static final Kind<Role> ROLE = of(Role.class);
    public static final Kind<RoleBinding> ROLE_BINDING = of(RoleBinding.class);

    public static final Kind<GenericKubernetesResource> REFERENCE_GRANT =
            peer("gateway.networking.k8s.io/v1beta1", "ReferenceGrant");
    public static final Kind<GenericKubernetesResource> SNAPSHOT = peer("snapshot.storage.k8s.io/v1", "VolumeSnapshot");
    public static final Kind<GenericKubernetesResource> SNAPSHOT_CONTENT = new Kind<>(
            "snapshot.storage.k8s.io/v1",
            "VolumeSnapshotContent",
            "volumesnapshotcontents",
            false,
            GenericKubernetesResource.class);
    public static final Kind<GenericKubernetesResource> KUBEBLOCKS_RESTORE =
            peer("dataprotection.kubeblocks.io/v1alpha1", "Restore");
    public static final Kind<GenericKubernetesResource> CLUSTER = peer("apps.kubeblocks.io/v1", "Cluster");
    public static final Kind<GenericKubernetesResource> COMPONENT = peer("apps.kubeblocks.io/v1", "Component");
    public static final Kind<GenericKubernetesResource> COMPONENT_DEFINITION = new Kind<>(
            "apps.kubeblocks.io/v1",
            "ComponentDefinition",
            "componentdefinitions",
            false,
            GenericKubernetesResource.class);
    public static final Kind<GenericKubernetesResource> SHARDING_DEFINITION = new Kind<>(
            "apps.kubeblocks.io/v1",
            "ShardingDefinition",
            "shardingdefinitions",
            false,
            GenericKubernetesResource.class);
    public static final Kind<GenericKubernetesResource> INSTANCE_SET =
            peer("workloads.kubeblocks.io/v1", "InstanceSet");
    public static final Kind<GenericKubernetesResource> INSTANCE = peer("workloads.kubeblocks.io/v1", "Instance");

    /** The kinds that a plan can depend on. */
    public static List<Kind<?>> planInputs() {
        return List.of(
                BACKUP,
                BACKUP_POLICY,
                ACTION_SET,
                BACKUP_REPO,
                REFERENCE_GRANT,
                SNAPSHOT,
                CLAIM,
                VOLUME,
                QUOTA,
                STORAGE_CLASS,
                BACKUP_SOURCE,
                DRILL,
                POSTGRES_CLUSTER,
                ARCHIVE,
                POD,
                SECRET,
                CONFIG_MAP,
                STATEFUL_SET,
                CLUSTER,
                COMPONENT,
                COMPONENT_DEFINITION,
                SHARDING_DEFINITION,
                INSTANCE_SET,
                INSTANCE);
    }

    public boolean describes(HasMetadata object) {
        return apiVersion.equals(object.getApiVersion()) && name.equals(object.getKind());
    }

    public static <T extends HasMetadata> Kind<T> of(Class<T> type) {
        return new Kind<>(
                HasMetadata.getApiVersion(type),
                HasMetadata.getKind(type),
                HasMetadata.getPlural(type),
                Namespaced.class.isAssignableFrom(type),
                type);
    }

    private static Kind<GenericKubernetesResource> peer(String apiVersion, String name) {
        return new Kind<>(apiVersion, name, name.toLowerCase(Locale.ROOT) + "s", true, GenericKubernetesResource.class);
    }

    /** The same kind with its objects as maps, which can be decoded whatever they hold. */
    public Kind<GenericKubernetesResource> untyped() {
        return new Kind<>(apiVersion, name, plural, namespaced, GenericKubernetesResource.class);
    }

    /** The path of the collection in one namespace, or in all namespaces if the argument is empty. */
    String path(String namespace) {
        return (apiVersion.contains("/") ? "apis/" : "api/") + apiVersion
                + (namespace.isEmpty() ? "" : "/namespaces/" + segment(namespace)) + "/" + plural;
    }

    String path(ObjectKey key) {
        return path(key.namespace()) + "/" + segment(key.name());
    }

    // Names come from users' specs, and must not be able to name another path.
    private static String segment(String name) {
        return URLEncoder.encode(name, UTF_8);
    }
}
