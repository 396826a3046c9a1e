package dev.rekindle.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingInt;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.BackupSource;
import dev.rekindle.api.restore.Restore;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** The CustomResourceDefinitions that the build generates from the types in this module. */
public final class Crds {
    private Crds() {}

    /** One YAML document for each of the kinds that Rekindle always owns. */
    public static List<String> own() {
        return read(Restore.class, OpsRequest.class, BackupSource.class, RestoreDrill.class);
    }

    /** One YAML document for each backup kind. Install these only without KubeBlocks, which defines the same kinds. */
    public static List<String> standalone() {
        return read(ActionSet.class, BackupRepo.class, BackupPolicy.class, Backup.class, BackupSchedule.class);
    }

    /** The Archive kind. Install it only where the Go pgBackRest plugin has not defined it already. */
    public static List<String> plugin() {
        return read(Archive.class);
    }

    private static List<String> read(Class<?>... types) {
        return Stream.of(types)
                .map(type -> tidied(
                        resource("/META-INF/fabric8/" + HasMetadata.getFullResourceName(type) + "-v1.yml"), type))
                .toList();
    }

    /** Mends two faults of the CRD generator. It repeats each validation rule of a record's component, which server-side
     * apply rejects, and it sorts the columns by their paths instead of keeping the order of the annotations. */
    private static String tidied(String yaml, Class<?> type) {
        List<String> declared = Stream.of(type.getAnnotationsByType(AdditionalPrinterColumn.class))
                .map(AdditionalPrinterColumn::name)
                .toList();
        JsonNode definition = Json.readYaml(yaml, JsonNode.class);
        for (JsonNode rules : definition.findValues("x-kubernetes-validations")) {
            Set<JsonNode> seen = new HashSet<>();
            ((ArrayNode) rules).removeIf(rule -> !seen.add(rule));
        }
        for (JsonNode columns : definition.findValues("additionalPrinterColumns")) {
            List<JsonNode> ordered = columns.valueStream()
                    .sorted(comparingInt(
                            column -> declared.indexOf(column.path("name").asString(""))))
                    .toList();
            ((ArrayNode) columns).removeAll().addAll(ordered);
        }
        return new KubernetesSerialization()
                .asYaml(Json.convert(definition, CustomResourceDefinition.class))
                .replaceFirst("^---\n", "");
    }

    private static String resource(String path) {
        try (InputStream in = requireNonNull(Crds.class.getResourceAsStream(path), path)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
