package dev.rekindle.testbed.cnpg;

import dev.rekindle.api.Json;
import dev.rekindle.cnpg.plan.Injection;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.Space;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One Pod, shaped like CloudNativePG's and patched by the plugin. Its instance manager is a script that runs only
 * when told.
 */
public final class Instance {
    private final Space space;
    private final Hooks hooks;
    private final String pod;
    private final String uid;

    /** The images of PostgreSQL and of grpcurl. */
    public record Images(String postgres, String grpcurl) {}

    private Instance(Space space, Hooks hooks, String cluster) {
        this.space = space;
        this.hooks = hooks;
        this.pod = cluster + "-1";
        this.uid = Meta.uid(space.apply(Json.readYaml(
                "{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: %s}, spec: {instances: 1}}"
                        .formatted(cluster),
                GenericKubernetesResource.class)));
    }

    /**
     * Starts the Pod. {@code fields} holds the Cluster's spec and status. With {@code inJob}, the Pod gets the sidecar
     * of a recovery Job.
     */
    public static Instance start(
            Space space, Hooks hooks, Images images, String cluster, String fields, boolean inJob) {
        Instance instance = new Instance(space, hooks, cluster);
        Map<String, String> files = new HashMap<>(Map.of("manager", Resources.text(Instance.class, "manager.sh")));
        files.put("tls.crt", Scratch.read(hooks.instanceCertificate().certificate()));
        files.put("tls.key", Scratch.read(hooks.instanceCertificate().key()));
        Hooks.PROTOS.forEach(
                name -> files.put(name + ".proto", Scratch.read(Hooks.protos().resolve("cnpgi/" + name + ".proto"))));
        space.apply(Json.write(
                Map.of("apiVersion", "v1", "kind", "ConfigMap", "metadata", Map.of("name", "host"), "data", files)));
        Map<String, String> values = Map.of(
                "cluster",
                cluster,
                "postgres",
                images.postgres(),
                "grpcurl",
                images.grpcurl(),
                "main",
                inJob ? "full-recovery" : "postgres");
        space.apply(Resources.text(Instance.class, "account.yaml"), values);

        JsonNode definition = instance.definition(fields);
        hooks.beforeReconcile(definition);
        ObjectNode plain =
                Json.readYaml(space.fill(Resources.text(Instance.class, "pod.yaml"), values), ObjectNode.class);
        if (inJob) {
            ObjectNode job = Json.MAPPER.createObjectNode().put("kind", "Job");
            job.putObject("spec").set("template", plain);
            space.apply(hooks.patched("CREATE", definition, job)
                    .at("/spec/template")
                    .toString());
        } else {
            space.apply(hooks.patched("CREATE", definition, hooks.patched("EVALUATE", definition, plain))
                    .toString());
        }
        space.await(Kind.POD, instance.pod, Pods::available);
        instance.become(fields);
        return instance;
    }

    private JsonNode definition(String fields) {
        return Json.readYaml(
                "{kind: Cluster, metadata: {name: %s, namespace: %s, uid: '%s'}, %s}"
                        .formatted(pod.substring(0, pod.length() - 2), space.name(), uid, fields),
                JsonNode.class);
    }

    /** Changes the Cluster that later calls send. */
    public void become(String fields) {
        JsonNode definition = definition(fields);
        hooks.beforeReconcile(definition);
        shell("echo %s >/controller/cluster".formatted(Base64.getEncoder().encodeToString(Hooks.bytes(definition))));
    }

    public String pod() {
        return pod;
    }

    public String address() {
        return space.get(Kind.POD, pod).getStatus().getPodIP();
    }

    /** Runs the stand-in for the instance manager. See manager.sh for its commands. */
    public String manager(String... arguments) {
        return space.exec(
                pod,
                Stream.concat(Stream.of("/controller/manager"), Stream.of(arguments))
                        .toArray(String[]::new));
    }

    public JsonNode backUp(Map<String, String> parameters) {
        return Json.MAPPER.readTree(
                manager("call", "backup.v1.Backup/Backup", "\"parameters\": " + Json.write(parameters)));
    }

    public String sql(String statement) {
        return space.exec(
                pod, "psql", "--no-align", "--tuples-only", "--quiet", "--set=ON_ERROR_STOP=1", "--command", statement);
    }

    public String shell(String script) {
        return space.exec(pod, "bash", "-euc", script);
    }

    public String inSidecar(String script) {
        return space.execIn(pod, Injection.SIDECAR, "bash", "-euc", script);
    }

    public String sidecarLog() {
        return space.client()
                .pods()
                .inNamespace(space.name())
                .withName(pod)
                .inContainer(Injection.SIDECAR)
                .getLog();
    }
}
