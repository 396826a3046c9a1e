package dev.rekindle.cnpg.controller;

import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Injection;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.rpc.Endpoint;
import dev.rekindle.cnpg.rpc.Identity;
import dev.rekindle.cnpg.rpc.Notices;
import dev.rekindle.cnpg.rpc.Rpc;
import dev.rekindle.cnpg.wire.IdentityWire;
import dev.rekindle.cnpg.wire.LifecycleWire;
import dev.rekindle.cnpg.wire.ReconcilerWire;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpServer;
import io.vertx.grpc.server.GrpcServer;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** Serves the lifecycle and reconciler hooks. It keeps no state, so every replica can serve. */
public final class HooksVerticle extends VerticleBase {
    private static final ReconcilerWire.Decision CONTINUE = ReconcilerWire.Decision.newBuilder()
            .setBehavior(ReconcilerWire.Decision.Behavior.BEHAVIOR_CONTINUE)
            .build();
    private static final ReconcilerWire.Decision REQUEUE = ReconcilerWire.Decision.newBuilder()
            .setBehavior(ReconcilerWire.Decision.Behavior.BEHAVIOR_REQUEUE)
            .setRequeueAfter(5)
            .build();

    private final KubeApi api;
    private final Notices notices;
    private final Endpoint endpoint;
    private final String sidecarImage;
    private volatile @Nullable HttpServer server;

    public HooksVerticle(KubeApi api, Endpoint endpoint, String sidecarImage) {
        this.api = api;
        this.notices = new Notices(api, Clock.systemUTC());
        this.endpoint = endpoint;
        this.sidecarImage = sidecarImage;
    }

    public int port() {
        return requireNonNull(server).actualPort();
    }

    @Override
    public Future<?> start() {
        GrpcServer grpc = Identity.offering(
                vertx,
                List.of(
                        IdentityWire.ServiceType.TYPE_RECONCILER_HOOKS,
                        IdentityWire.ServiceType.TYPE_LIFECYCLE_SERVICE));
        new Rpc(grpc, "cnpgi.operator_lifecycle.v1.OperatorLifecycle")
                .constant("GetCapabilities", hooks())
                .method("LifecycleHook", LifecycleWire.Proposal.getDefaultInstance(), this::patch);
        ReconcilerWire.Kinds.Builder kinds = ReconcilerWire.Kinds.newBuilder();
        kinds.addReconcilerCapabilitiesBuilder().setKind(ReconcilerWire.Kinds.Kind.KIND_CLUSTER);
        kinds.addReconcilerCapabilitiesBuilder().setKind(ReconcilerWire.Kinds.Kind.KIND_BACKUP);
        new Rpc(grpc, "cnpgi.reconciler.v1.ReconcilerHooks")
                .constant("GetCapabilities", kinds.build())
                .method("Pre", ReconcilerWire.Reconcile.getDefaultInstance(), this::beforeReconcile)
                .constant("Post", CONTINUE);
        return endpoint.listen(vertx, grpc).onSuccess(listening -> server = listening);
    }

    @Override
    public Future<?> stop() {
        return requireNonNull(server).shutdown(10, TimeUnit.SECONDS);
    }

    private static LifecycleWire.Hooks hooks() {
        LifecycleWire.Operation create = LifecycleWire.Operation.newBuilder()
                .setType(LifecycleWire.Operation.Type.TYPE_CREATE)
                .build();
        LifecycleWire.Operation evaluate = LifecycleWire.Operation.newBuilder()
                .setType(LifecycleWire.Operation.Type.TYPE_EVALUATE)
                .build();
        LifecycleWire.Hooks.Builder hooks = LifecycleWire.Hooks.newBuilder();
        hooks.addLifecycleCapabilitiesBuilder()
                .setKind("Pod")
                .addOperationTypes(create)
                .addOperationTypes(evaluate);
        hooks.addLifecycleCapabilitiesBuilder().setGroup("batch").setKind("Job").addOperationTypes(create);
        return hooks.build();
    }

    private Uni<LifecycleWire.Patch> patch(LifecycleWire.Proposal proposal) {
        PostgresCluster cluster = Rpc.cluster(proposal.getClusterDefinition());
        JsonNode object = Rpc.json("object_definition", proposal.getObjectDefinition());
        Injection.Subject subject = subjectOf(
                object.path("kind").asString(""), proposal.getOperationType().getType());
        return Archives.read(api, cluster, Injection.usesFor(subject, cluster, object))
                .map(archives -> {
                    // An empty patch would roll the sidecar out of every Pod.
                    archives.absence().ifPresent(message -> {
                        throw PluginException.refusal(message);
                    });
                    ArrayNode patch = archives.found().isEmpty()
                            ? Json.MAPPER.createArrayNode()
                            : Injection.patch(subject, cluster, object, archives.found(), sidecarImage);
                    return LifecycleWire.Patch.newBuilder()
                            .setJsonPatch(ByteString.copyFromUtf8(patch.isEmpty() ? "" : patch.toString()))
                            .build();
                });
    }

    private static Injection.Subject subjectOf(String kind, LifecycleWire.Operation.Type operation) {
        boolean creating = operation == LifecycleWire.Operation.Type.TYPE_CREATE;
        if (kind.equals("Pod") && (creating || operation == LifecycleWire.Operation.Type.TYPE_EVALUATE)) {
            return Injection.Subject.POD;
        }
        if (kind.equals("Job") && creating) {
            return Injection.Subject.JOB;
        }
        throw new PluginException(
                PluginException.Code.INVALID_ARGUMENT,
                "The hook was called with %s of a \"%s\". It serves CREATE and EVALUATE of a Pod, and CREATE of a Job."
                        .formatted(operation, Text.shorten(kind, 80)));
    }

    /** Anything but CONTINUE also stops the Cluster's failover, so a faulty Archive gets only a warning. */
    private Uni<ReconcilerWire.Decision> beforeReconcile(ReconcilerWire.Reconcile call) {
        if (Rpc.json("resource_definition", call.getResourceDefinition())
                .path("kind")
                .asString("")
                .equals("Backup")) {
            return just(CONTINUE);
        }
        PostgresCluster cluster = Rpc.cluster(call.getClusterDefinition());
        return Archives.read(api, cluster, cluster.uses()).chain(archives -> {
            Optional<String> absence = archives.absence();
            if (absence.isPresent()) {
                notices.warning(cluster, "ArchiveNotFound", absence.orElseThrow());
                return just(REQUEUE);
            }
            archives.doubts().forEach(doubt -> notices.warning(cluster, "ArchiveMisconfigured", doubt));
            return new Grants(api, cluster).ensure(archives.found().values()).replaceWith(CONTINUE);
        });
    }
}
