package dev.rekindle.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.dsl.ExecWatch;
import io.fabric8.kubernetes.client.dsl.FieldValidateable;
import io.fabric8.kubernetes.client.dsl.NonNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.fabric8.kubernetes.client.utils.ApiVersionUtil;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;
import tools.jackson.databind.JsonNode;

/** One namespace of a cluster, as a person at a terminal would use it. Every call blocks. */
public record Space(KubernetesClient client, String name) {
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    public static KubernetesClient connect(Config config) {
        return new KubernetesClientBuilder().withConfig(config).build();
    }

    /** Creates a namespace and its default service account, which an API server without controllers does not create. */
    public static Space create(KubernetesClient client, String prefix) {
        Space space = new Space(
                client,
                Meta.name(client.resource(new NamespaceBuilder()
                                .withNewMetadata()
                                .withGenerateName(prefix + "-")
                                .endMetadata()
                                .build())
                        .create()));
        space.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}");
        return space;
    }

    /** Applies YAML documents, with each {@code %{namespace}} and each of the given names filled in. */
    public void apply(String yaml, Map<String, String> values) {
        for (String document : fill(yaml, values).split("(?m)^---$", -1)) {
            if (!document.isBlank()) {
                apply(Json.readYaml(document, GenericKubernetesResource.class));
            }
        }
    }

    public String fill(String text, Map<String, String> values) {
        String filled = text.replace("%{namespace}", name);
        for (Map.Entry<String, String> value : values.entrySet()) {
            filled = filled.replace("%{" + value.getKey() + "}", value.getValue());
        }
        return filled;
    }

    public void apply(String yaml) {
        apply(yaml, Map.of());
    }

    public GenericKubernetesResource apply(GenericKubernetesResource object) {
        return client.resource(object)
                .inNamespace(name)
                .fieldValidation(FieldValidateable.Validation.STRICT)
                .fieldManager("testbed")
                .forceConflicts()
                .serverSideApply();
    }

    /** Untyped access, for what the other methods do not cover. */
    public NonNamespaceOperation<
                    GenericKubernetesResource, GenericKubernetesResourceList, Resource<GenericKubernetesResource>>
            all(Kind<?> kind) {
        return client.genericKubernetesResources(new ResourceDefinitionContext.Builder()
                        .withGroup(requireNonNullElse(ApiVersionUtil.trimGroupOrNull(kind.apiVersion()), ""))
                        .withVersion(ApiVersionUtil.trimVersion(kind.apiVersion()))
                        .withKind(kind.name())
                        .withPlural(kind.plural())
                        .withNamespaced(kind.namespaced())
                        .build())
                .inNamespace(name);
    }

    public <T extends HasMetadata> Optional<T> find(Kind<T> kind, String object) {
        return Optional.ofNullable(all(kind).withName(object).get()).map(found -> Json.convert(found, kind.type()));
    }

    public <T extends HasMetadata> T get(Kind<T> kind, String object) {
        return find(kind, object)
                .orElseThrow(
                        () -> new TestbedException("%s %s/%s does not exist.".formatted(kind.name(), name, object)));
    }

    public <T extends HasMetadata> List<T> list(Kind<T> kind) {
        return all(kind).list().getItems().stream()
                .map(found -> Json.convert(found, kind.type()))
                .toList();
    }

    /** Applies a merge patch that is written as YAML. */
    public void patch(Kind<?> kind, String object, String yaml) {
        all(kind).withName(object).patch(merge(), Json.write(Json.readYaml(yaml, JsonNode.class)));
    }

    /** Merges into the status, as the object's controller would. */
    public void setStatus(Kind<?> kind, String object, Object status) {
        all(kind)
                .withName(object)
                .subresource("status")
                .patch(
                        merge(),
                        Json.write(Map.of(
                                "status",
                                status instanceof String yaml ? Json.readYaml(yaml, JsonNode.class) : status)));
    }

    private static PatchContext merge() {
        return PatchContext.of(PatchType.JSON_MERGE);
    }

    public void delete(Kind<?> kind, String object) {
        all(kind).withName(object).delete();
    }

    /**
     * Waits until the object meets the condition, and returns the object. A timeout shows the object as it was last
     * seen.
     */
    public <T extends HasMetadata> T await(Kind<T> kind, String object, Predicate<T> wanted) {
        try {
            return until(kind.name() + " " + object, () -> find(kind, object).filter(wanted));
        } catch (TestbedException gaveUp) {
            throw new TestbedException(gaveUp.getMessage() + " Its status: "
                    + find(kind, object)
                            .map(found -> Json.MAPPER
                                    .valueToTree(found)
                                    .path("status")
                                    .toString())
                            .orElse("it does not exist"));
        }
    }

    public <T> T until(String what, Supplier<Optional<T>> probe) {
        try {
            return Awaitility.await()
                    .pollInSameThread()
                    .dontCatchUncaughtExceptions()
                    .pollDelay(Duration.ZERO)
                    // Polling slows down, because it takes processor time from the work that is awaited.
                    .pollInterval((count, last) -> Duration.ofMillis(Math.min(25L + 25L * count, 400)))
                    .atMost(Optional.ofNullable(Long.getLong("rekindle.patience"))
                            .map(Duration::ofSeconds)
                            .orElse(PATIENCE))
                    .until(probe::get, Optional::isPresent)
                    .orElseThrow();
        } catch (ConditionTimeoutException e) {
            throw new TestbedException("Gave up waiting for %s in namespace %s.".formatted(what, name));
        }
    }

    /** Runs a command in the Pod's first container, and returns its output. The command must succeed. */
    public String exec(String pod, String... command) {
        return execIn(pod, get(Kind.POD, pod).getSpec().getContainers().get(0).getName(), command);
    }

    public String execIn(String pod, String container, String... command) {
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        try (ExecWatch watch = client.pods()
                .inNamespace(name)
                .withName(pod)
                .inContainer(container)
                .writingOutput(output)
                .writingError(output)
                .exec(command)) {
            if (watch.exitCode()
                            .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                            .join()
                    != 0) {
                throw new TestbedException(
                        "%s failed in Pod %s: %s".formatted(List.of(command), pod, output.toString(UTF_8)));
            }
            return output.toString(UTF_8).strip();
        }
    }
}
