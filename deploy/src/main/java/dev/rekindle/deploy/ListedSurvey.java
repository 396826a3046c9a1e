package dev.rekindle.deploy;

import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.dp.protection.internal.DrillSurvey;
import dev.rekindle.dp.protection.internal.PolicySurvey;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.web.view.internal.ProtectionSurvey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Fills a survey of protection by listing, with the user's own rights. Use an instance once, on one event loop. */
final class ListedSurvey {

    private final KubeApi api;
    private final Query query;
    private final Set<Kind<?>> unlisted = new HashSet<>();

    /** An empty namespace stands for all namespaces. */
    ListedSurvey(KubeApi api, String namespace) {
        this.api = api;
        this.query = Query.in(namespace);
    }

    Uni<ProtectionSurvey> read() {
        return Uni.combine()
                .all()
                .unis(
                        policies(),
                        ifAllowed(Kind.POSTGRES_CLUSTER, query),
                        ifAllowed(Kind.ARCHIVE, query),
                        ifAllowed(Kind.STANZA_EVENT, new Query(query.namespace(), StanzaStatus.EVENT_LABEL, "")),
                        ifAllowed(Kind.POSTGRES_SCHEDULE, query),
                        ifAllowed(Kind.DRILL, query))
                .with((policies, clusters, archives, events, schedules, drills) -> new ProtectionSurvey(
                        policies, clusters, archives, events, schedules, new DrillSurvey(drills), Set.copyOf(unlisted)))
                .invoke(this::requireSomeRight);
    }

    private void requireSomeRight() {
        if (unlisted.containsAll(List.of(Kind.BACKUP, Kind.POSTGRES_CLUSTER))) {
            throw new StartException(
                    "You may list neither Backups nor CloudNativePG Clusters there. Check the namespace, and the kubeconfig's permissions.");
        }
    }

    /** Without the Backups, every policy would seem to have none, so no policy is shown. */
    private Uni<PolicySurvey> policies() {
        return Uni.combine()
                .all()
                .unis(
                        ifAllowed(Kind.BACKUP, query),
                        ifAllowed(Kind.BACKUP_POLICY, query),
                        ifAllowed(Kind.BACKUP_SCHEDULE, query),
                        ifAllowed(Kind.ACTION_SET, Query.in("")),
                        ifAllowed(Kind.BACKUP_REPO, Query.in("")))
                .with(PolicySurvey::new)
                .map(survey -> unlisted.contains(Kind.BACKUP)
                        ? new PolicySurvey(List.of(), List.of(), List.of(), List.of(), List.of())
                        : survey);
    }

    /** The API server also forbids a kind that is not installed, and few users have rights on both products. */
    private <T extends HasMetadata> Uni<List<T>> ifAllowed(Kind<T> kind, Query wanted) {
        return api.listCached(kind, wanted)
                .onFailure(ApiException.withCode(403))
                .recoverWithItem(() -> {
                    unlisted.add(kind);
                    return List.of();
                });
    }
}
