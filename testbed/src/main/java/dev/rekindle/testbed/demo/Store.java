package dev.rekindle.testbed.demo;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.TestbedException;
import dev.rekindle.testbed.cluster.Checkout;
import io.fabric8.kubernetes.api.model.Condition;
import java.time.Instant;
import java.util.Map;

/** StatefulSet store, which the shipped PostgreSQL ActionSets protect. The demo and the benchmark roll it back. */
public record Store(Databases databases) {
    public static final String PRIMARY = "store-0";

    private Space space() {
        return databases.space();
    }

    /** Starts the primary, with 1,000 orders. */
    public void start() {
        databases.apply("shard.yaml", Map.of("shard", "store"));
        databases.fill(PRIMARY, "store");
    }

    /** Installs the ActionSets under names of the namespace's own, and returns once WAL is archived. */
    public void archive() {
        space().apply(Scratch.read(Checkout.root().resolve("deploy/actionsets/postgresql.yaml"))
                .replaceAll(
                        "(?m)^  name: rekindle-(.*)$",
                        "  name: %{namespace}-$1\n  labels: {rekindle.dev/demo: %{namespace}}"));
        databases.apply("store-policy.yaml", Map.of());
        awaitArchived(Instant.MIN);
    }

    /** Gives a second that is after every commit so far, and returns once that second has begun. */
    public Instant moment() {
        Instant moment = Instant.ofEpochSecond(Long.parseLong(
                databases.sql(PRIMARY, "select floor(extract(epoch from clock_timestamp()))::bigint + 1")));
        databases.sql(PRIMARY, "select pg_sleep_until('%s')".formatted(moment));
        return moment;
    }

    /** Returns once the running Continuous Backup has passed the moment. */
    public void awaitArchived(Instant moment) {
        space().until(
                        "the WAL to be archived",
                        () -> space().list(Kind.BACKUP).stream()
                                .filter(log -> log.inPhase(Backup.RUNNING)
                                        && log.getSpec().backupMethod().equals("wal")
                                        && log.status().timeRange() != null)
                                .filter(log -> log.end().orElseThrow().isAfter(moment))
                                .findAny());
    }

    /** Returns the base Backup that Rekindle takes after a Rollback, once that has completed. */
    public Backup awaitFirstBase(OpsRequest rollback) {
        Instant stoppedAt = requireNonNull(
                requireNonNull(requireNonNull(rollback.status().plan()).rollback())
                        .stoppedAt());
        return space().await(
                        Kind.BACKUP,
                        "store-base-" + History.after(stoppedAt).id(),
                        base -> base.inPhase(Backup.COMPLETED));
    }

    /** Rolls the StatefulSet back to the moment. */
    public OpsRequest rollBack(String name, Instant moment) {
        return request(
                name,
                "type: Rollback, rollback: {fromBackup: {policyName: store, restorePointInTime: '%s'}}"
                        .formatted(moment));
    }

    /** Creates a request on the StatefulSet, and returns it once it has succeeded. */
    public OpsRequest request(String name, String spec) {
        space().apply(
                        "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: %s}, spec: {statefulSetName: store, %s}}"
                                .formatted(name, spec));
        OpsRequest ended = space().await(
                        Kind.OPS_REQUEST, name, request -> request.status().ended());
        if (ended.status().phase() != OpsPhase.Succeed) {
            throw new TestbedException(
                    "OpsRequest %s is %s. %s".formatted(name, ended.status().phase(), messageOf(ended)));
        }
        return ended;
    }

    static String messageOf(OpsRequest request) {
        return Conditions.find(request.status().conditions(), Conditions.READY)
                .map(Condition::getMessage)
                .orElse("");
    }
}
