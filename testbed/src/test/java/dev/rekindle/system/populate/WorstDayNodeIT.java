package dev.rekindle.system.populate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Fill;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.system.rig.Sources;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.demo.Databases;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** The manual's files serve a database's first day, and the day after its namespace was deleted. datasafed is a stand-in. */
@ResourceLock(NodeRig.STANDALONE)
@Tag("long")
@Timeout(value = 20, unit = TimeUnit.MINUTES)
class WorstDayNodeIT {
    @RegisterExtension
    final NodeRig rig = new NodeRig();

    private final ShippedBackups shipped = new ShippedBackups(rig);

    private String sql(String pod, String query) {
        return new Databases(rig.other, rig.image(Image.POSTGRES)).sql(pod, query);
    }

    private void until(String pod, String condition) {
        rig.other.until(
                condition, () -> Optional.of(sql(pod, "select " + condition)).filter("t"::equals));
    }

    private String files() {
        String database = Rig.example("shop/postgres.yaml")
                .replace("postgres:15", rig.image(Image.POSTGRES))
                .replace("replicas: 1", "replicas: 3")
                .replace(
                        "accessModes:",
                        "storageClassName: %s\n        %s\n        accessModes:"
                                .formatted(new Sources(rig.space).stagedClass(), Sources.naming("shop")));
        String protection = rig.space.fill(
                shipped.example("statefulset.kubernetes.io/pod-name: shop-0", "shop-superuser", "1s"), Map.of());
        return String.join("---\n", database, protection, Rig.example("backup-source.yaml"));
    }

    /** Writes a note on the primary, and checks that each standby streams and then has exactly these notes. */
    private void assertReplicates(int replicas, String note, String all) {
        sql("shop-0", "insert into notes (note) values ('%s')".formatted(note));
        for (int ordinal = 1; ordinal < replicas; ordinal++) {
            String standby = "shop-" + ordinal;
            until(standby, "count(*) = 1 from pg_stat_wal_receiver where status = 'streaming'");
            until(standby, "count(*) = 1 from pg_tables where tablename = 'notes'");
            until(standby, "count(*) = 1 from notes where note = '%s'".formatted(note));
            assertThat(sql(standby, "select string_agg(note, ',' order by id) from notes"))
                    .isEqualTo(all);
        }
    }

    private void awaitProtectionOfAllWrites() {
        Instant written = Instant.now();
        rig.other.until(
                "a window up to " + written,
                () -> Json.MAPPER
                        .readTree(Rig.http(rig.operator.httpPort(), "/api/v1/policies")
                                .body())
                        .path("items")
                        .valueStream()
                        .filter(policy -> policy.path("protected").asBoolean())
                        .flatMap(policy -> policy.path("windows").valueStream())
                        .filter(window -> !window.path("abandoned").asBoolean()
                                && Instant.parse(window.path("end").asString()).isAfter(written))
                        .findAny());
    }

    private void loseTheNamespace() {
        var namespace = rig.shared.client.namespaces().withName(rig.other.name());
        namespace.delete();
        rig.space.until(
                "the namespace to go",
                () -> Optional.of(namespace.get() == null).filter(gone -> gone));
        rig.space.apply("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}".formatted(rig.other.name()));
    }

    @AfterEach
    void freeTheNode() {
        rig.stop();
        Stream.of(Kind.STATEFUL_SET, Kind.JOB)
                .forEach(kind -> rig.other.all(kind).delete());
    }

    @Test
    void theSameFilesStartEmptyAndLaterBringTheRowsBack() {
        Sources sources = new Sources(rig.other);
        shipped.bucket();
        rig.space.apply(ShippedBackups.actionSets());
        String files = files();

        rig.other.apply(files);
        sources.await("shop", "shop-0", Reason.Completed, "empty volumes", "holds nothing of policy shop");
        sql("shop-0", "create table notes (id serial, note text)");
        assertReplicates(3, "first day", "first day");
        sql("shop-0", "insert into notes (note) values ('only in the log')");
        awaitProtectionOfAllWrites();

        loseTheNamespace();
        rig.other.apply(files);
        sources.await("shop", "shop-0", Reason.Completed, "as Primary");
        assertThat(sql("shop-0", "select pg_is_in_recovery()")).isEqualTo("f");
        assertReplicates(3, "worst day", "first day,only in the log,worst day");
        awaitProtectionOfAllWrites();

        rig.other.patch(Kind.STATEFUL_SET, "shop", "spec: {replicas: 4}");
        Fill latecomer = sources.await("shop", "shop-3", Reason.Completed, "as Standby");
        assertThat(rig.other
                        .get(Kind.BACKUP, latecomer.data().backup().name())
                        .getMetadata()
                        .getAnnotations())
                .doesNotContainKey(Labels.IMPORTED);
        assertReplicates(4, "later", "first day,only in the log,worst day,later");
    }

    @Test
    void nothingStartsEmptyWithoutALookThatFindsNothing() {
        Sources sources = claimThatMayStartEmpty();
        sources.await("shop", "data", Reason.BackupNotFound, "Waiting for BackupPolicy shop");

        rig.space.apply(ShippedBackups.actionSets());
        shipped.policy("app: shop", "postgres", "1s");
        sources.await("shop", "data", Reason.RepositoryNotFound);

        rig.stop();
        // Any object will do, so one of MinIO's own is copied.
        shipped.bucket()
                .shell("mkdir -p %s/stray; cp -r ../.minio.sys/config/config.json %1$s/stray"
                        .formatted(rig.space.name()));
        rig.start();
        sources.await("shop", "data", Reason.RepositoryNotEmpty, "stray");
        assertThat(sources.isBound("data")).isFalse();
    }

    @Test
    void aRepositoryOnAClaimCannotShowThatThereIsNoBackup() {
        shipped.repository("storageProviderRef: pvc, volumeCapacity: 1Gi");
        shipped.policy("app: shop", "postgres", "1s");

        claimThatMayStartEmpty().await("shop", "data", Reason.UnsupportedField, "StartEmpty is refused");
    }

    private Sources claimThatMayStartEmpty() {
        Sources sources = new Sources(rig.space);
        rig.space.apply(Rig.example("backup-source.yaml"));
        sources.claim(
                "name: data",
                "storageClassName: %s, %s"
                        .formatted(
                                sources.storageClass("now", "provisioner: rekindle.dev/staged"),
                                Sources.naming("shop")));
        return sources;
    }
}
