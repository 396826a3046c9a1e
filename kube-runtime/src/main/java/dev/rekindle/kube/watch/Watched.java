package dev.rekindle.kube.watch;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.internal.SourceClaims;
import dev.rekindle.kube.watch.internal.TrimmedBackups;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Everything that the operator watches. Most kinds only wake a pass, which then reads them afresh. */
public final class Watched {
    private static final Set<Kind<?>> OPTIONAL = Set.of(
            Kind.STORAGE_CLASS,
            Kind.BACKUP_SOURCE,
            Kind.DRILL,
            Kind.STATEFUL_SET,
            Kind.EVENT,
            Kind.STANZA_EVENT,
            Kind.ARCHIVE,
            Kind.POSTGRES_CLUSTER,
            Kind.POSTGRES_SCHEDULE,
            Kind.BACKUP_POLICY,
            Kind.BACKUP_SCHEDULE,
            Kind.SNAPSHOT,
            Kind.CLUSTER,
            Kind.COMPONENT,
            Kind.INSTANCE_SET,
            Kind.INSTANCE,
            Kind.REFERENCE_GRANT);

    private Watched() {}

    /**
     * Whether the operator starts though it cannot list the kind. Work that needs the kind then asks the API server,
     * and shows its answer.
     */
    static boolean optional(Kind<?> kind) {
        return OPTIONAL.contains(kind);
    }

    /** The tag of the Backups that can be the base of a log, by their label. */
    public static final String BASES = "bases";

    /** The tag, across namespaces, of the Restores that are Running and are not a drill's. */
    public static final String RESTORING = "everywhere:restoring";

    /** The tag, across namespaces, of the drills that have a run waiting or under way. */
    public static final String DRILLING = "everywhere:drilling";

    /** The tag, across namespaces, of the Backups that Rekindle is taking, other than Continuous ones. */
    public static final String BEING_TAKEN = "everywhere:being-taken";

    /** The tag of the Backups that a schedule has created, by the value of their label. */
    public static String scheduledBy(String label) {
        return "scheduled-by:" + label;
    }

    /** The tag of Jobs and Pods that an object controls, of what a request or a drill has created, and of warnings about an object. */
    public static String about(String uid) {
        return "about:" + uid;
    }

    /** The tag of the claims that a BackupSource fills. */
    public static String naming(String sourceName) {
        return "naming:" + sourceName;
    }

    /** The tag of Pods that mount a claim. */
    public static String mounting(String claimName) {
        return "mounting:" + claimName;
    }

    /** The tag of the Pods of all a Restore's Jobs, which can outlive those Jobs. */
    public static String workingFor(String restoreUid) {
        return "working-for:" + restoreUid;
    }

    public static List<WatchSpec<?>> all() {
        return List.of(
                WatchSpec.whole(Kind.RESTORE).trimmed(restore -> {}).tagged(Watched::restoreTags),
                WatchSpec.whole(Kind.DRILL)
                        .trimmed(drill -> {})
                        .tagged(drill -> drill.status().current() == null ? List.of() : List.of(DRILLING)),
                WatchSpec.whole(Kind.OPS_REQUEST).trimmed(request -> {}),
                new WatchSpec<>(Kind.BACKUP, "", "", json -> true, TrimmedBackups::trim, Watched::backupTags),
                new WatchSpec<>(
                        Kind.BACKUP_POLICY, "", "", json -> true, Watched::keepOwnAnnotations, policy -> List.of()),
                WatchSpec.whole(Kind.BACKUP_SCHEDULE).trimmed(schedule -> {}),
                WatchSpec.whole(Kind.ACTION_SET).trimmed(actionSet -> {}),
                WatchSpec.whole(Kind.BACKUP_REPO).trimmed(repo -> repo.setSpec(null)),
                new WatchSpec<>(
                        Kind.JOB, Labels.JOB_ROLE, "", json -> true, Watched::keepProgress, Watched::byController),
                WatchSpec.whole(Kind.POD)
                        .keeping(Watched::mountsOrWorks)
                        .trimmed(Watched::keepClaims)
                        .tagged(Watched::podTags),
                new WatchSpec<>(
                        Kind.CLAIM,
                        "",
                        "",
                        json -> true,
                        SourceClaims::trim,
                        claim -> Stream.concat(
                                        SourceClaims.sourceOf(claim).map(Watched::naming).stream(),
                                        byDrill(claim).stream())
                                .toList()),
                WatchSpec.whole(Kind.BACKUP_SOURCE).trimmed(source -> {}),
                WatchSpec.whole(Kind.STORAGE_CLASS).trimmed(storageClass -> {}),
                WatchSpec.whole(Kind.STATEFUL_SET).trimmed(set -> set.setSpec(null)),
                WatchSpec.whole(Kind.EVENT)
                        .selecting("", "type=Warning")
                        .trimmed(event -> {})
                        .tagged(event -> List.of(about(event.getInvolvedObject().getUid()))),
                WatchSpec.whole(Kind.STANZA_EVENT).selecting(StanzaStatus.EVENT_LABEL, ""),
                WatchSpec.whole(Kind.ARCHIVE).trimmed(archive -> {}),
                WatchSpec.whole(Kind.POSTGRES_CLUSTER)
                        .trimmed(Watched::keepRecovery)
                        .tagged(Watched::byDrill),
                WatchSpec.whole(Kind.POSTGRES_SCHEDULE).trimmed(schedule -> {}),
                wakeOnly(Kind.SNAPSHOT),
                wakeOnly(Kind.CLUSTER),
                wakeOnly(Kind.COMPONENT),
                wakeOnly(Kind.INSTANCE_SET),
                wakeOnly(Kind.INSTANCE),
                wakeOnly(Kind.REFERENCE_GRANT));
    }

    /** What --standalone watches. It needs no further kind, since every operator reads the policies and schedules. */
    public static List<WatchSpec<?>> standalone() {
        return all();
    }

    private static WatchSpec<?> wakeOnly(Kind<GenericKubernetesResource> kind) {
        return WatchSpec.whole(kind).trimmed(object -> object.setAdditionalProperties(Map.of()));
    }

    private static List<String> byController(HasMetadata object) {
        return Meta.controller(object).map(owner -> about(owner.getUid())).stream()
                .toList();
    }

    private static List<String> byDrill(HasMetadata object) {
        return Meta.label(object, Labels.DRILL_UID).map(Watched::about).stream().toList();
    }

    private static List<String> restoreTags(Restore restore) {
        List<String> tags = new ArrayList<>(byDrill(restore));
        if (tags.isEmpty() && restore.status().phase() == RestorePhase.Running) {
            tags.add(RESTORING);
        }
        Meta.label(restore, Labels.OPS_UID).ifPresent(uid -> tags.add(about(uid)));
        return tags;
    }

    private static boolean mountsOrWorks(JsonNode pod) {
        return !Pods.claimNames(pod).isEmpty()
                || pod.path("metadata").path("labels").has(Labels.JOB_ROLE);
    }

    private static List<String> podTags(Pod pod) {
        List<String> tags = new ArrayList<>(byController(pod));
        Pods.claimNames(pod.getSpec()).forEach(claim -> tags.add(mounting(claim)));
        Meta.label(pod, Labels.RESTORE_UID).ifPresent(uid -> tags.add(workingFor(uid)));
        return tags;
    }

    private static void keepRecovery(GenericKubernetesResource cluster) {
        ObjectNode tree = Json.MAPPER.valueToTree(cluster);
        cluster.setAdditionalProperties(Map.of(
                "spec",
                        tree.withObjectProperty("spec")
                                .retain("bootstrap", "externalClusters", "replica", "plugins", "backup"),
                "status",
                        tree.withObjectProperty("status")
                                .retain("currentPrimary", "readyInstances", "phase", "phaseReason")));
    }

    private static void keepOwnAnnotations(BackupPolicy policy) {
        Map<String, String> annotations = new HashMap<>(policy.getMetadata().getAnnotations());
        annotations.keySet().retainAll(Set.of(Labels.MAX_LAG, Labels.HISTORY, Labels.FIRST_BASE));
        policy.getMetadata().setAnnotations(Map.copyOf(annotations));
    }

    private static List<String> backupTags(Backup backup) {
        String type = Meta.label(backup, Labels.BACKUP_TYPE).orElse("");
        List<String> tags = new ArrayList<>();
        Meta.label(backup, Labels.SCHEDULE).map(Watched::scheduledBy).ifPresent(tags::add);
        if (Set.of("Full", "Incremental").contains(type)) {
            tags.add(BASES);
        }
        if (backup.inPhase(Backup.RUNNING) && !type.equals("Continuous") && backup.hasFinalizer(Labels.FINALIZER)) {
            tags.add(BEING_TAKEN);
        }
        return tags;
    }

    /** The annotation of a release tells a held Job from a Job that somebody has suspended since. */
    private static void keepProgress(Job job) {
        job.getMetadata()
                .setAnnotations(Meta.annotation(job, Labels.RELEASED)
                        .map(time -> Map.of(Labels.RELEASED, time))
                        .orElse(Map.of()));
        job.getSpec()
                .getTemplate()
                .setSpec(claimsOnly(job.getSpec().getTemplate().getSpec()));
    }

    private static void keepClaims(Pod pod) {
        pod.setSpec(claimsOnly(pod.getSpec()));
        if (Meta.label(pod, Labels.JOB_ROLE).isEmpty()) {
            PodStatus phaseOnly = new PodStatus();
            phaseOnly.setPhase(pod.getStatus().getPhase());
            pod.setStatus(phaseOnly);
            pod.getMetadata().setLabels(Map.of());
        }
    }

    private static PodSpec claimsOnly(PodSpec spec) {
        PodSpec kept = new PodSpec();
        kept.setNodeName(spec.getNodeName());
        kept.setRestartPolicy(spec.getRestartPolicy());
        kept.setVolumes(spec.getVolumes().stream()
                .filter(volume -> volume.getPersistentVolumeClaim() != null)
                .toList());
        return kept;
    }
}
