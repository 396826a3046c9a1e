package dev.rekindle.web.view.internal;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.dp.protection.internal.DrillSurvey;
import dev.rekindle.dp.protection.internal.Fault;
import dev.rekindle.dp.protection.internal.PolicyState;
import dev.rekindle.dp.protection.internal.PolicySurvey;
import dev.rekindle.dp.protection.internal.Protection;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Everything from which protection is judged. The operator fills it from its caches, and the command line by listing.
 *
 * @param unlisted the kinds that could not be listed. Whatever depends on one of them is not called protected
 */
public record ProtectionSurvey(
        PolicySurvey policies,
        List<GenericKubernetesResource> clusters,
        List<Archive> archives,
        List<GenericKubernetesResource> stanzaEvents,
        List<GenericKubernetesResource> scheduledBackups,
        DrillSurvey drills,
        Set<Kind<?>> unlisted) {

    public static final List<Kind<?>> OF_POLICIES =
            List.of(Kind.BACKUP_POLICY, Kind.BACKUP_SCHEDULE, Kind.ACTION_SET, Kind.BACKUP_REPO);
    public static final List<Kind<?>> OF_CLUSTERS = List.of(Kind.ARCHIVE, Kind.POSTGRES_SCHEDULE);

    /** What is not protected comes first. */
    private static final Comparator<Protection> ORDER = comparing(Protection::isProtected)
            .thenComparing(Protection::namespace)
            .thenComparing(Protection::name)
            .thenComparing(Protection::kind);

    /** Judges the wanted policies and the wanted CloudNativePG Clusters. */
    public List<Protection> judge(Predicate<ObjectKey> wantedPolicy, Predicate<ObjectKey> wantedCluster, Instant now) {
        return Stream.concat(
                        policies.states(wantedPolicy, now).stream().map(this::judge),
                        clusterStates(wantedCluster, now).stream().map(this::judge))
                .sorted(ORDER)
                .toList();
    }

    public Protection judge(PolicyState policy) {
        return drills.judge(
                Protection.POLICY, policy.key(), policy.now(), found -> policy.judge(doubts(OF_POLICIES, found)));
    }

    public Protection judge(ClusterState cluster) {
        return drills.judge(
                Protection.CLUSTER,
                cluster.cluster().key(),
                cluster.now(),
                found -> cluster.judge(doubts(OF_CLUSTERS, found)));
    }

    private List<Fault> doubts(List<Kind<?>> needed, List<Fault> ofDrills) {
        Stream<Fault> unknown = needed.stream()
                .filter(unlisted::contains)
                .map(kind -> Fault.Cause.Unknown.because(
                        "The %s of %s cannot be listed, so protection cannot be judged. Grant the rights to list and watch them, as the chart does."
                                .formatted(kind.plural(), kind.apiVersion())));
        return Stream.concat(unknown, ofDrills.stream()).toList();
    }

    public List<ClusterState> clusterStates(Predicate<ObjectKey> wanted, Instant now) {
        Map<String, List<Archive>> archivesIn = archives.stream()
                .collect(groupingBy(archive -> archive.getMetadata().getNamespace()));
        Map<String, List<StanzaView>> stanzasIn =
                StanzaView.allOf(archives, stanzaEvents, now).stream().collect(groupingBy(StanzaView::namespace));
        Map<String, List<JsonNode>> schedulesIn = scheduledBackups.stream()
                .<JsonNode>map(Json.MAPPER::valueToTree)
                .collect(groupingBy(
                        schedule -> schedule.at("/metadata/namespace").asString("")));
        return clusters.stream()
                // A drill's Cluster is thrown away, and needs no protection.
                .filter(cluster -> wanted.test(ObjectKey.of(cluster))
                        && Meta.label(cluster, Labels.DRILL_UID).isEmpty())
                .map(PostgresCluster::of)
                .map(cluster -> ClusterState.of(
                        cluster, in(cluster, archivesIn), in(cluster, stanzasIn), in(cluster, schedulesIn), now))
                .toList();
    }

    private static <T> List<T> in(PostgresCluster cluster, Map<String, List<T>> byNamespace) {
        return byNamespace.getOrDefault(cluster.key().namespace(), List.of());
    }
}
