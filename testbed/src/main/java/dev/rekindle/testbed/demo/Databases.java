package dev.rekindle.testbed.demo;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.TestbedException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import tools.jackson.databind.JsonNode;

/** The demo's PostgreSQL servers and backups, in one namespace. Cluster-wide objects are named after that namespace. */
public record Databases(Space space, String image) {

    public void apply(String manifest, Map<String, String> values) {
        Map<String, String> all = new HashMap<>(values);
        all.put("image", image);
        all.put(
                "podSpec",
                Json.write(Json.readYaml(
                        Resources.text(Databases.class, "postgres-pod.yaml").replace("%{image}", image),
                        JsonNode.class)));
        space.apply(Resources.text(Databases.class, manifest), all);
    }

    /** Creates the password, the repository, the ActionSets and the BackupPolicy. */
    public void prepare() {
        apply("backups.yaml", Map.of("password", UUID.randomUUID().toString()));
    }

    /** Starts the StatefulSets shard-a and shard-b, each with 1,000 rows that name their shard. */
    public void startShards() {
        List<String> shards = List.of("shard-a", "shard-b");
        shards.forEach(shard -> apply("shard.yaml", Map.of("shard", shard)));
        shards.forEach(shard -> fill(shard + "-0", shard));
    }

    /** Creates a Cluster with one component, db, for the stand-in for KubeBlocks to run. */
    public void startCluster(String name, String version) {
        apply("definition.yaml", Map.of());
        apply("cluster.yaml", Map.of("cluster", name, "version", version));
    }

    public void fill(String pod, String origin) {
        sql(
                pod,
                "create table orders as select id, '%s' as origin, md5('%s' || id) as item from generate_series(1, 1000) id"
                        .formatted(origin, origin));
    }

    public String sql(String pod, String query) {
        space.await(Kind.POD, pod, Pods::available);
        return space.exec(
                pod, "psql", "--username=postgres", "--no-psqlrc", "--tuples-only", "--no-align", "--command", query);
    }

    /** Returns the number of rows, the shard that they name, and a checksum over all of them. */
    public String rows(String pod) {
        return sql(
                pod,
                "select count(*) || ' rows of ' || string_agg(distinct origin, ' and ') || ', checksum ' || left(md5(string_agg(id || origin || item, ',' order by id)), 12) from orders");
    }

    public Backup backUp(String name, String policy, String method) {
        space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: Backup, metadata: {name: %s}, spec: {backupPolicyName: %s, backupMethod: %s}}"
                        .formatted(name, policy, method));
        Backup backup = space.await(
                Kind.BACKUP, name, found -> found.inPhase(Backup.COMPLETED) || found.inPhase(Backup.FAILED));
        if (backup.inPhase(Backup.FAILED)) {
            throw new TestbedException(
                    "Backup %s failed: %s".formatted(name, backup.status().failureReason()));
        }
        return backup;
    }
}
