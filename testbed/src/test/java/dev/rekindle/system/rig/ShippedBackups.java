package dev.rekindle.system.rig;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.cluster.Checkout;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.demo.Databases;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.Optional;

/** The ActionSets that we ship, with the manual's policy, on StatefulSet shop. */
public record ShippedBackups(NodeRig rig) {

    public static String actionSets() {
        return Scratch.read(Checkout.root().resolve("deploy/actionsets/postgresql.yaml"))
                .replace("intervalSeconds: 5", "intervalSeconds: 1");
    }

    public static String bucket(ObjectStore store, String metadata) {
        return """
                {apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {accessKeyId: %s, secretAccessKey: %s}}
                ---
                {apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupRepo, metadata: {%s}, spec: {storageProviderRef: minio, accessMethod: Tool,
                  pvReclaimPolicy: Retain, credential: {name: keys, namespace: '%%{namespace}'}, config: {bucket: backups, endpoint: 'https://%s', insecure: 'true'}}}""".formatted(ObjectStore.ACCESS_KEY, ObjectStore.SECRET_KEY, metadata, store.host());
    }

    /** The repository is named after the namespace. */
    public void repository(String spec) {
        rig.space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupRepo, metadata: {name: '%%{namespace}', annotations: {rekindle.dev/checked-in: '%%{namespace}'}}, spec: {pvReclaimPolicy: Retain, %s}}"
                        .formatted(spec));
    }

    public ObjectStore bucket() {
        ObjectStore store = ObjectStore.start(rig.space, "s3", rig.image(Image.MINIO));
        rig.space.apply(bucket(store, "name: '%{namespace}', annotations: {rekindle.dev/checked-in: '%{namespace}'}"));
        return store;
    }

    /** Applies the manual's example, with the WAL uploaded each second, and gives the Continuous Backup once it covers a moment. */
    public String schedule(String pod, String secret) {
        rig.space.apply(actionSets());
        return schedule(pod, secret, "1s");
    }

    /** The same, on the ActionSets that are installed, and with that pause between uploads. */
    public String schedule(String pod, String secret, String interval) {
        rig.space.apply(example(pod, secret, interval));
        return rig.space.until(
                "the Continuous Backup to cover a moment",
                () -> rig.space.list(Kind.BACKUP).stream()
                        .filter(backup -> backup.status().timeRange() != null)
                        .map(Backup::name)
                        .findAny());
    }

    /** Writes "before", notes the time, writes "after", and waits until the log covers that time. */
    public Instant straddle(String pod, String log) {
        Databases databases = rig.databases();
        databases.sql(pod, "create table ledger as select 'before' as moment");
        databases.sql(pod, "select pg_switch_wal()");
        Instant time = nextSecond(pod);
        until(pod, "clock_timestamp() > '" + time + "'");
        databases.sql(pod, "insert into ledger values ('after')");
        awaitCovering(log, time.plusSeconds(1));
        return time;
    }

    public void until(String pod, String condition) {
        rig.space.until(
                condition,
                () -> Optional.of(rig.databases().sql(pod, "select " + condition))
                        .filter("t"::equals));
    }

    public String ledgerOncePromoted(String pod) {
        until(pod, "not pg_is_in_recovery()");
        return rig.databases().sql(pod, "select string_agg(moment, ',') from ledger");
    }

    /** StatefulSet shop, with its Secret and 1,000 rows. */
    public void startShop() {
        rig.space.apply(
                "{apiVersion: v1, kind: Secret, metadata: {name: postgres}, stringData: {username: postgres, password: open-sesame}}");
        rig.databases().apply("shard.yaml", Map.of("shard", "shop"));
        rig.databases().fill("shop-0", "shop");
    }

    public static String from(String backup) {
        return "backup: {name: %s, namespace: '%%{namespace}'}, backoffLimit: 0, ".formatted(backup);
    }

    public static String claim(String name) {
        return ApiRig.ONE_CLAIM.replace("{name: data}", "{name: " + name + "}");
    }

    public static String into(String database) {
        return "parameters: [{name: database, value: %s}], readyConfig: {connectionCredential: {secretName: postgres}, jobAction: {target: {podSelector: {matchLabels: {app: shop}}}}}"
                .formatted(database);
    }

    /** Restores the log to the end of its range as it is now, and starts a StatefulSet of that name on it. */
    public void restoreToTheEnd(String log, String name) {
        rig.restore(
                name,
                from(log) + "restoreTime: '"
                        + rig.space.get(Kind.BACKUP, log).end().orElseThrow() + "', " + claim("data-" + name + "-0"));
        rig.awaitRestore(name, Reason.Completed);
        rig.databases().apply("shard.yaml", Map.of("shard", name));
    }

    /** A whole second that is later than everything the server has committed. */
    public Instant nextSecond(String pod) {
        return Instant.ofEpochSecond(Long.parseLong(
                rig.databases().sql(pod, "select floor(extract(epoch from clock_timestamp()))::bigint + 1")));
    }

    public void awaitCovering(String log, Instant time) {
        rig.space.await(
                Kind.BACKUP,
                log,
                backup -> backup.end().filter(end -> !end.isBefore(time)).isPresent());
    }

    /** The example's policy without its schedule. */
    public void policy(String pod, String secret, String interval) {
        rig.space.apply(example(pod, secret, interval).split("(?m)^---$")[0]);
    }

    /** The manual's policy and schedule, for the repository that is named after the namespace in which the text is filled in. */
    public String example(String pod, String secret, String interval) {
        return Rig.example("standalone.yaml")
                .replace("backupRepoName: main", "backupRepoName: '%{namespace}'\n  backoffLimit: 0")
                .replace("statefulset.kubernetes.io/pod-name: shop-0", pod)
                .replace("secretName: postgres", "secretName: " + secret)
                // So that no scheduled run falls into the test.
                .replace(
                        "0 3 * * *",
                        "0 %d * * *".formatted((LocalTime.now(ZoneOffset.UTC).getHour() + 12) % 24))
                .replace(
                        "\"postgres:15\"}",
                        rig.image(Image.POSTGRES) + "}\n        - {name: DP_ARCHIVE_INTERVAL, value: " + interval
                                + "}");
    }
}
