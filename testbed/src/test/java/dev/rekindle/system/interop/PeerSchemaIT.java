package dev.rekindle.system.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Crds;
import dev.rekindle.api.Json;
import dev.rekindle.system.rig.Rig;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A manifest for KubeBlocks becomes ours by changing its apiVersion alone. */
@Tag("real-crds")
class PeerSchemaIT {

    @Test
    void everySpecFieldOfKubeBlocksRestoreExistsInOurs() {
        assertCovers(Crds.own().get(0), "restores.dataprotection.kubeblocks.io");
    }

    @Test
    void everySpecFieldOfKubeBlocksOpsRequestExistsInOurs() {
        assertCovers(Crds.own().get(1), "opsrequests.operations.kubeblocks.io");
    }

    private static void assertCovers(String ours, String theirs) {
        JsonNode theirSpec = spec(Json.MAPPER.readTree(Rig.read(Path.of(
                System.getProperty("rekindle.peerCrds"),
                "kubeblocks-" + System.getProperty("rekindle.kubeblocks"),
                theirs + ".json"))));
        assertThat(theirSpec.path("properties").size()).isGreaterThan(8);
        assertThat(missing("spec", theirSpec, spec(Json.readYaml(ours, JsonNode.class))))
                .isEmpty();
    }

    private static JsonNode spec(JsonNode definition) {
        return definition.at("/spec/versions/0/schema/openAPIV3Schema/properties/spec");
    }

    private static Stream<String> missing(String path, JsonNode theirs, JsonNode ours) {
        if (ours.path("x-kubernetes-preserve-unknown-fields").asBoolean(false)) {
            return Stream.of();
        }
        if (ours.isMissingNode() || !ours.path("type").equals(theirs.path("type"))) {
            return Stream.of(path);
        }
        return theirs.has("items")
                ? missing(path + "[]", theirs.path("items"), ours.path("items"))
                : theirs.path("properties")
                        .propertyStream()
                        .flatMap(field -> missing(
                                path + "." + field.getKey(),
                                field.getValue(),
                                ours.path("properties").path(field.getKey())));
    }
}
