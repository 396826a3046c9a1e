package dev.rekindle.faults;

import dev.rekindle.api.Json;
import dev.rekindle.testbed.Resources;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.schema.CoreSchema;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What is asked of the operator, and what must come of it. Data is written as "image path": which script read which
 * folder. The objects are in flows.yaml.
 */
enum Flow {
    RESTORE(
            "sharded",
            "Completed",
            Map.of("data-0", List.of("fill /shop/sharded/b/b-0"), "data-1", List.of("fill /shop/sharded/b/b-1")),
            List.of()),
    CHAIN("base log", "Completed", Map.of("data", List.of("fill /shop/base", "replay /shop/log")), List.of()),
    POST_READY("dump definition cluster", "Completed", Map.of(), List.of("schema /shop/dump", "rows /shop/dump")),
    REFUSAL("sharded", "Failed", Map.of(), List.of()),
    SCALE_OUT("base set", "Succeed", Map.of("data-db-1", List.of("fill /shop/base")), List.of()),
    NEW_CLUSTER(
            "lost definition",
            "Succeed",
            Map.of("data-shop-db-0", List.of("fill /shop/lost")),
            List.of("rows /shop/lost")),
    /** The user cancels a scale-out as its Job starts. That may be too late. */
    CANCEL("base set", "Cancelled|Succeed", Map.of("data-db-1", List.of("fill /shop/base")), List.of()),
    /** With --standalone, the user deletes the Backup as a Restore's Job starts to read it. The files wait for it. */
    BACKUP_DELETION("taken", "Completed", Map.of("data", List.of("fill /shop/taken")), List.of()),
    /** Two instances, whose claims go when they are scaled down, and whose volumes go with their claims. */
    ROLLBACK(
            "pair",
            "Succeed",
            Map.of("data-db-0", List.of("fill /shop/base"), "data-db-1", List.of("fill /shop/base")),
            List.of()),
    /** The claims of two instances name a BackupSource. A cancel stands for any change of its spec. */
    POPULATE(
            "asking",
            "Completed",
            Map.of("data-db-0", List.of("fill /shop/base"), "data-db-1", List.of("fill /shop/base")),
            List.of()),
    /** One run of a drill, with a check. A cancel stands for any change of its spec. */
    DRILL("base", "Passed", Map.of("data", List.of("fill /shop/base")), List.of());

    static final String NAMESPACE = "shop";
    static final String REQUEST = "request";

    final String end;
    final Map<String, List<String>> claims;
    final List<String> loads;
    final List<ObjectNode> given;
    final ObjectNode request;

    Flow(String given, String end, Map<String, List<String>> claims, List<String> loads) {
        // The core schema, for its merge keys.
        JsonNode objects = Json.MAPPER.valueToTree(
                new Load(LoadSettings.builder().setSchema(new CoreSchema()).build())
                        .loadFromString(Resources.text(Stored.class, "flows.yaml")));
        this.end = end;
        this.claims = claims;
        this.loads = loads;
        this.given = Stream.of(("always " + given).split(" "))
                .flatMap(name -> objects.path(name).valueStream())
                .map(ObjectNode.class::cast)
                .toList();
        this.request = (ObjectNode) objects.path(name());
    }

    /** The claim whose data a staged claim holds. Any other claim stands for itself. */
    static String destinationOf(String claim) {
        return claim.replaceFirst("-staged-\\w+", "")
                .replaceFirst("^staged-\\w+", "data-db")
                .replaceFirst("^drill-.*-data$", "data");
    }

    /** Whether claims get PersistentVolumes, which only a hand-over looks at. */
    boolean hasVolumes() {
        return this == ROLLBACK || this == POPULATE;
    }
}
