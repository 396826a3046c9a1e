package dev.rekindle.testbed.cnpg;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.controller.HooksVerticle;
import dev.rekindle.cnpg.rpc.Endpoint;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Transport;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.SelfSigned;
import dev.rekindle.testbed.cluster.Checkout;
import dev.rekindle.testbed.cluster.Programs;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.zjsonpatch.JsonPatch;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** The plugin's controller in this process, and grpcurl to call it with. */
public final class Hooks implements AutoCloseable {
    static final List<String> PROTOS = List.of("identity", "lifecycle", "reconciler", "wal", "backup", "metrics");

    private final Vertx vertx = Vertx.vertx();
    private final Scratch scratch = Scratch.create();
    private final SelfSigned instanceCertificate = SelfSigned.create(scratch.path(), "instance", "instance");
    private final Transport transport;
    private final List<String> address;

    /** Serves on a Unix socket. */
    public Hooks(Config cluster, String sidecarImage) {
        transport = new Transport(vertx, cluster, Duration.ofSeconds(30));
        vertx.deployVerticle(new HooksVerticle(
                        new KubeApi(transport), new Endpoint.UnixSocket(scratch.path()), sidecarImage))
                .await();
        address = List.of("-plaintext", "unix://" + scratch.path().resolve(PostgresCluster.PLUGIN));
    }

    /** Stands in for all the certificates that CloudNativePG gives a Cluster's instances. */
    SelfSigned instanceCertificate() {
        return instanceCertificate;
    }

    static Path protos() {
        return Checkout.root().resolve("cnpg-plugin/src/main/protobuf");
    }

    /**
     * Calls a method and returns the answer as JSON. An error is thrown with grpcurl's output, which holds the status
     * and the message.
     */
    public static JsonNode call(List<String> address, String method, Map<String, ?> request) {
        try (Scratch input = Scratch.create()) {
            List<String> command = new ArrayList<>(List.of(
                    "sh",
                    "-c",
                    "exec \"$@\" <\"$0\"",
                    input.write("request", Json.write(request)).toString(),
                    Programs.tool("grpcurl").toString(),
                    "-d",
                    "@",
                    "-import-path",
                    protos().toString()));
            PROTOS.forEach(proto -> command.addAll(List.of("-proto", "cnpgi/" + proto + ".proto")));
            command.addAll(address);
            command.add("cnpgi." + method);
            return Json.MAPPER.readTree(Programs.run(Map.of(), command));
        }
    }

    public JsonNode call(String method, Map<String, ?> request) {
        return call(address, method, request);
    }

    public static byte[] bytes(JsonNode object) {
        return object.toString().getBytes(UTF_8);
    }

    public JsonNode beforeReconcile(JsonNode cluster) {
        return call(
                "reconciler.v1.ReconcilerHooks/Pre",
                Map.of("cluster_definition", bytes(cluster), "resource_definition", bytes(cluster)));
    }

    /** The plugin's patch for the object, or an empty string for no change. */
    public String patchFor(String operation, JsonNode cluster, JsonNode object) {
        JsonNode answer = call(
                "operator_lifecycle.v1.OperatorLifecycle/LifecycleHook",
                Map.of(
                        "operation_type",
                        Map.of("type", "TYPE_" + operation),
                        "cluster_definition",
                        bytes(cluster),
                        "object_definition",
                        bytes(object)));
        return new String(Base64.getDecoder().decode(answer.path("jsonPatch").asString("")), UTF_8);
    }

    public JsonNode patched(String operation, JsonNode cluster, JsonNode object) {
        String patch = patchFor(operation, cluster, object);
        return patch.isEmpty() ? object : JsonPatch.apply(Json.MAPPER.readTree(patch), object);
    }

    @Override
    public void close() {
        transport.close();
        vertx.close().await();
        scratch.close();
    }
}
