package dev.rekindle.faults;

import dev.rekindle.api.Json;
import dev.rekindle.testbed.Resources;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
    BACKUP_DELETION("repository taken", "Completed", Map.of("data", List.of("fill /shop/taken")), List.of()),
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
    DRILL("base", "Passed", Map.of("data", List.of("fill /shop/base")), List.of()),
    /** A postReady step that is a command in the database's own Pod. */
    EXEC("command definition cluster", "Completed", Map.of(), List.of("kubectl ")),
    SNAPSHOT("snapshot", "Completed", Map.of("data", List.of("snapshot snap")), List.of()),
    /** A new Cluster of two shards, each from its own target. */
    SHARDS(
            "wide definition",
            "Succeed",
            Map.of(
                    "data-shop-part-a-0",
                    List.of("fill /shop/wide/part-a"),
                    "data-shop-part-b-0",
                    List.of("fill /shop/wide/part-b")),
            List.of()),
    /** With --standalone and a limit of one Backup, a schedule's run is due beside a Backup by hand. Each has a pre step and a post step. */
    SCHEDULE("repository set policy", "Available", Map.of(), List.of()),
    /** With --standalone, two bases have expired while a drill runs. A window needs the newer one. */
    RETENTION(
            "repository expired log",
            "Passed",
            Map.of("data", List.of("fill /shop/needed", "replay /shop/log")),
            List.of()),
    /** With --standalone, the user deletes the Backup as soon as a drill has chosen it. The files wait for the run. */
    DRILLED_DELETION("repository taken", "Passed", Map.of("data", List.of("fill /shop/taken")), List.of()),
    /** With --standalone, a Restore names a Backup that has got only the first of an import's two writes. The user stands in for the import. */
    IMPORT("repository imported", "Completed", Map.of("data", List.of("fill /shop/found")), List.of());

    static final String NAMESPACE = "shop";
    static final String REQUEST = "request";

    final String end;
    final Map<String, List<String>> claims;
    final List<String> loads;
    final List<ObjectNode> given;
    final ObjectNode request;

    Flow(String given, String end, Map<String, List<String>> claims, List<String> loads) {

        this.end = end;
        this.claims = claims;
        this.loads = loads;
        this.given = Stream.of(("always " + given).split(" "))
                .flatMap(name -> Yaml.OBJECTS.path(name).valueStream())
                .map(ObjectNode.class::cast)
                .toList();
        this.request = object(name());
    }

    /** An enum's constructor cannot read the enum's own static fields. */
    private static final class Yaml {
        /** Read with the core schema, for its merge keys. */
        static final JsonNode OBJECTS = Json.MAPPER.valueToTree(new Load(LoadSettings.builder()
                        .setSchema(new CoreSchema())
                        .setMaxAliasesForCollections(200)
                        .build())
                .loadFromString(Resources.text(Stored.class, "flows.yaml")));
    }

    static ObjectNode object(String name) {
        return (ObjectNode) Yaml.OBJECTS.path(name).deepCopy();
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

    boolean standalone() {
        return Set.of(BACKUP_DELETION, SCHEDULE, RETENTION, DRILLED_DELETION, IMPORT)
                .contains(this);
    }

    boolean isDrill() {
        return request.path("kind").asString().equals("RestoreDrill");
    }
}
