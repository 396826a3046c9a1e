package dev.rekindle.cnpg.controller;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.rpc.Notices;
import dev.rekindle.cnpg.rpc.Rpc;
import dev.rekindle.cnpg.wire.ReconcilerWire;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.Uni;
import io.vertx.grpc.server.GrpcServer;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** The gRPC service that CloudNativePG calls before and after it reconciles a Cluster or a Backup. */
record ReconcilerService(KubeApi api, Notices notices) {
    private static final ReconcilerWire.Decision CONTINUE = ReconcilerWire.Decision.newBuilder()
            .setBehavior(ReconcilerWire.Decision.Behavior.BEHAVIOR_CONTINUE)
            .build();
    private static final ReconcilerWire.Decision REQUEUE = ReconcilerWire.Decision.newBuilder()
            .setBehavior(ReconcilerWire.Decision.Behavior.BEHAVIOR_REQUEUE)
            .setRequeueAfter(5)
            .build();

    void register(GrpcServer grpc) {
        ReconcilerWire.Kinds.Builder kinds = ReconcilerWire.Kinds.newBuilder();
        kinds.addReconcilerCapabilitiesBuilder().setKind(ReconcilerWire.Kinds.Kind.KIND_CLUSTER);
        kinds.addReconcilerCapabilitiesBuilder().setKind(ReconcilerWire.Kinds.Kind.KIND_BACKUP);
        new Rpc(grpc, "cnpgi.reconciler.v1.ReconcilerHooks")
                .constant("GetCapabilities", kinds.build())
                .method("Pre", ReconcilerWire.Reconcile.getDefaultInstance(), this::beforeReconcile)
                .constant("Post", CONTINUE);
    }

    private Uni<ReconcilerWire.Decision> beforeReconcile(ReconcilerWire.Reconcile call) {
        JsonNode resource = Rpc.json("resource_definition", call.getResourceDefinition());
        if (resource.path("kind").asString("").equals("Backup")) {
            return just(CONTINUE);
        }
        PostgresCluster cluster = Rpc.cluster(call.getClusterDefinition());
        return ClusterArchives.read(api, cluster, cluster.uses()).chain(this::checkAndGrantAccess);
    }

    /**
     * Any answer but CONTINUE also stops the Cluster's failover. So only a missing Archive holds a running Cluster
     * back. A misconfigured Archive, or a Role that cannot be written, gets a warning Event.
     */
    private Uni<ReconcilerWire.Decision> checkAndGrantAccess(ClusterArchives archives) {
        PostgresCluster cluster = archives.cluster();
        Optional<String> missing = archives.missingArchiveMessage();
        if (missing.isPresent()) {
            notices.warning(cluster, "ArchiveNotFound", missing.orElseThrow());
            return just(REQUEUE);
        }
        ArchiveWarnings.of(archives).forEach(warning -> notices.warning(cluster, "ArchiveMisconfigured", warning));
        return new SidecarRbac(api, cluster)
                .ensure(archives.found().values())
                .onFailure(failure -> !cluster.bootstrapping())
                .recoverWithUni(failure -> warnOfMissingAccess(cluster, failure))
                .replaceWith(CONTINUE);
    }

    private Uni<Void> warnOfMissingAccess(PostgresCluster cluster, Throwable failure) {
        notices.warning(
                cluster,
                "SidecarAccessFailed",
                "The sidecars may be unable to read their Archive and its Secrets, since their Role could not be written. "
                        + Text.describe(failure));
        return done();
    }
}
