package dev.rekindle.web;

import static dev.rekindle.kube.Async.just;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.dp.protection.internal.Protection;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.model.internal.Spelling;
import dev.rekindle.web.internal.CachedSurvey;
import dev.rekindle.web.view.Summary;
import dev.rekindle.web.view.internal.Pick;
import dev.rekindle.web.view.internal.ProtectionPage;
import dev.rekindle.web.view.internal.ProtectionSurvey;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Handler;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** The pages and the JSON route that say whether each database is protected. */
record BackupRoutes(Kube kube, AuthHandler auth) {

    private static final int NEAREST = 5;

    void addTo(Router router) {
        router.get("/backups").handler(all(this::listPage));
        router.get("/api/v1/policies")
                .handler(all((request, rows) -> Responses.items(
                        request,
                        ProtectionPage.matching(rows, parameter(request, "q")).iterator())));
        router.get("/backups/policies/:namespace/:name").handler(single(Kind.BACKUP, "policy", this::policyPage));
        router.get("/backups/clusters/:namespace/:name")
                .handler(single(Kind.POSTGRES_BACKUP, "Cluster", this::clusterPage));
    }

    private void listPage(RoutingContext request, List<Protection> rows) {
        Responses.page(
                request,
                "backups.jte",
                Map.of(
                        "listing",
                        ProtectionPage.of(
                                rows,
                                parameter(request, "q"),
                                DashboardRoutes.pageOf(request).orElse(1)),
                        "now",
                        now()));
    }

    /** A handler for everything that the caller may see. A policy is seen by those who may list its Backups. */
    private Handler<RoutingContext> all(BiConsumer<RoutingContext, List<Protection>> responder) {
        return auth.authenticated((request, viewer) -> offTheLoop(request, () -> CachedSurvey.of(kube.watches()))
                .chain(survey -> judgeVisible(request, viewer, survey))
                .invoke(rows -> responder.accept(request, rows)));
    }

    private Uni<List<Protection>> judgeVisible(
            RoutingContext request, AccessReviews.Viewer viewer, ProtectionSurvey survey) {
        String only = parameter(request, "namespace");
        return Uni.combine()
                .all()
                .unis(
                        viewer.mayList(Kind.BACKUP, namespaces(survey.policies().keys().stream(), only)),
                        viewer.mayList(
                                Kind.POSTGRES_BACKUP,
                                namespaces(survey.clusters().stream().map(ObjectKey::of), only)))
                .withUni((ofPolicies, ofClusters) -> offTheLoop(
                        request,
                        () -> survey.judge(
                                key -> ofPolicies.contains(key.namespace()),
                                key -> ofClusters.contains(key.namespace()),
                                now())));
    }

    private static Set<String> namespaces(Stream<ObjectKey> keys, String only) {
        return keys.map(ObjectKey::namespace)
                .filter(namespace -> only.isEmpty() || only.equals(namespace))
                .collect(toSet());
    }

    /** Thousands of Backups take long enough to judge that the controllers on this event loop would notice. */
    private static <T> Uni<T> offTheLoop(RoutingContext request, Callable<T> work) {
        return Async.from(() ->
                request.vertx().executeBlocking(work, /* ordered= */ false).toCompletionStage());
    }

    /** A handler for the database that the path names. One that the caller may not see gets the same 404 as one that does not exist. */
    private Handler<RoutingContext> single(
            Kind<?> right, String noun, BiFunction<RoutingContext, ObjectKey, Optional<Map<String, Object>>> model) {
        return auth.authenticated((request, viewer) -> {
            ObjectKey key = new ObjectKey(request.pathParam("namespace"), request.pathParam("name"));
            return viewer.mayList(right, Set.of(key.namespace()))
                    .chain(visible -> offTheLoop(
                            request,
                            () -> visible.isEmpty()
                                    ? Optional.<Map<String, Object>>empty()
                                    : model.apply(request, key)))
                    .invoke(found -> found.ifPresentOrElse(
                            page -> Responses.page(request, "database.jte", page),
                            () -> DashboardRoutes.notFound(request, noun, key)));
        });
    }

    private Optional<Map<String, Object>> policyPage(RoutingContext request, ObjectKey key) {
        ProtectionSurvey survey = CachedSurvey.of(kube.watches());
        return survey.policies().states(key::equals, now()).stream()
                .findFirst()
                .map(policy -> model(
                        request,
                        survey.judge(policy),
                        Pick.of(policy, parameter(request, "backup"), parameter(request, "time"))));
    }

    private Optional<Map<String, Object>> clusterPage(RoutingContext request, ObjectKey key) {
        ProtectionSurvey survey = CachedSurvey.of(kube.watches());
        return survey.clusterStates(key::equals, now()).stream()
                .findFirst()
                .map(cluster -> model(request, survey.judge(cluster), Pick.of(cluster, parameter(request, "time"))));
    }

    private Map<String, Object> model(RoutingContext request, Protection protection, Pick pick) {
        return Map.of("database", protection, "pick", pick, "time", parameter(request, "time"), "now", now());
    }

    /** For a Restore whose Backup or policy does not exist: the nearest names that do, if the caller may see them. */
    Uni<List<String>> nearestNames(Restore restore, AccessReviews.Viewer viewer) {
        RestoreSpec.BackupRef source = restore.getSpec().backup();
        if (!Reason.BackupNotFound.name().equals(Summary.ready(restore).getReason())) {
            return just(List.of());
        }
        return viewer.mayList(Kind.BACKUP, Set.of(source.namespace())).map(visible -> nearestNames(source, visible));
    }

    private List<String> nearestNames(RestoreSpec.BackupRef source, Set<String> visible) {
        List<String> known = kube.watches().cache(Kind.BACKUP).all().stream()
                .filter(backup ->
                        visible.contains(backup.getMetadata().getNamespace()) && !backup.inPhase(Backup.FAILED))
                .map(backup -> source.policy().isPresent() ? backup.getSpec().backupPolicyName() : backup.name())
                .toList();
        return Spelling.nearest(source.policy().orElseGet(source::key).name(), known, NEAREST);
    }

    private static String parameter(RoutingContext request, String name) {
        return request.request().getParam(name, "");
    }

    private Instant now() {
        return kube.clock().instant();
    }
}
