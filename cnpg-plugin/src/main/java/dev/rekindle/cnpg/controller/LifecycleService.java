package dev.rekindle.cnpg.controller;

import com.google.protobuf.ByteString;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Injection;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.rpc.Rpc;
import dev.rekindle.cnpg.wire.LifecycleWire;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.Uni;
import io.vertx.grpc.server.GrpcServer;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** The gRPC service that adds the sidecar to the Pods and recovery Jobs that CloudNativePG is about to create. */
record LifecycleService(KubeApi api, String sidecarImage) {
    void register(GrpcServer grpc) {
        new Rpc(grpc, "cnpgi.operator_lifecycle.v1.OperatorLifecycle")
                .constant("GetCapabilities", capabilities())
                .method("LifecycleHook", LifecycleWire.Proposal.getDefaultInstance(), this::injectSidecar);
    }

    private static LifecycleWire.Hooks capabilities() {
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

    private Uni<LifecycleWire.Patch> injectSidecar(LifecycleWire.Proposal proposal) {
        PostgresCluster cluster = Rpc.cluster(proposal.getClusterDefinition());
        JsonNode object = Rpc.json("object_definition", proposal.getObjectDefinition());
        Injection.Subject subject = subjectOf(
                object.path("kind").asString(""), proposal.getOperationType().getType());
        return ClusterArchives.read(api, cluster, Injection.usesFor(subject, cluster, object))
                .map(archives -> jsonPatch(subject, object, archives, sidecarImage))
                .map(patch -> LifecycleWire.Patch.newBuilder()
                        .setJsonPatch(ByteString.copyFromUtf8(patch))
                        .build());
    }

    /** The JSON patch for the object, or an empty string if it needs no change. */
    static String jsonPatch(Injection.Subject subject, JsonNode object, ClusterArchives archives, String image) {
        // A missing Archive must be an error. After an empty patch, CloudNativePG would replace every Pod with one
        // that has no sidecar.
        Optional<String> missing = archives.missingArchiveMessage();
        if (missing.isPresent()) {
            throw PluginException.refusal(missing.orElseThrow());
        }
        if (archives.found().isEmpty()) {
            return "";
        }
        ArrayNode patch = Injection.patch(subject, archives.cluster(), object, archives.found(), image);
        return patch.isEmpty() ? "" : patch.toString();
    }

    static Injection.Subject subjectOf(String kind, LifecycleWire.Operation.Type operation) {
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
}
