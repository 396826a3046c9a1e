package dev.rekindle.cnpg;

import static dev.rekindle.cnpg.Samples.archive;
import static dev.rekindle.cnpg.Samples.recovers;
import static dev.rekindle.cnpg.Samples.tree;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import tools.jackson.databind.JsonNode;

/** Clusters and Archives for tests, written as inline YAML. */
public final class Samples {
    public static final String REPOSITORY =
            "{bucket: b, destinationPath: /p, endpointURL: s3, s3Credentials: {keyType: auto, region: r}}";
    /** The part of a Cluster's spec that archives to the Archive named own. */
    public static final String ARCHIVES =
            "plugins: [{name: %s, isWALArchiver: true, parameters: {pgbackrestObjectName: own}}]"
                    .formatted(PostgresCluster.PLUGIN);
    /** The part of a Cluster's spec that recovers from the Archive named source. */
    public static final String RECOVERS = recovers("");
    /** The status of a Cluster whose first instance runs. */
    public static final String RUNNING = "currentPrimary: db-1";

    private Samples() {}

    /** Like {@link #RECOVERS}, with more fields in bootstrap.recovery. */
    public static String recovers(String recovery) {
        return "externalClusters: [{name: old, plugin: {name: %s, parameters: {pgbackrestObjectName: source}}}], bootstrap: {recovery: {source: old, %s}}"
                .formatted(PostgresCluster.PLUGIN, recovery);
    }

    public static PostgresCluster cluster(String spec, String status) {
        return new PostgresCluster(tree(
                "{metadata: {name: db, namespace: prod, uid: u1}, spec: {%s}, status: {%s}}".formatted(spec, status)));
    }

    public static Archive archive(String name, String configuration, String sidecar) {
        return Json.readYaml(
                "{metadata: {name: %s, namespace: prod}, spec: {configuration: {%s}, instanceSidecarConfiguration: {%s}}}"
                        .formatted(name, configuration, sidecar),
                Archive.class);
    }

    /** A usable Archive with one repository. */
    public static Archive archive(String name) {
        return archive(name, "repositories: [" + REPOSITORY + "]", "");
    }

    public static JsonNode tree(String yaml) {
        return Json.readYaml(yaml, JsonNode.class);
    }

    /** The name of a segment of the first timeline. */
    public static String segment(int number) {
        return "00000001%016X".formatted(number);
    }
}
