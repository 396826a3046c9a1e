package dev.rekindle.system.backup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.system.rig.Needs;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.system.rig.SharedCluster;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cluster.Programs;
import dev.rekindle.testbed.cluster.TestCluster;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * The worst day: one real cluster takes Backups and WAL and is thrown away, and a second gets the database back from the
 * bucket. MinIO runs in each cluster, so its drive is carried from the first to the second. datasafed is a stand-in,
 * unless a subclass gives the real one.
 */
@Tag("long")
@Needs(Needs.Need.KUBECTL)
class LostKubernetesOwnClusterIT {

    private static final String LATEST =
            "backup: {policyName: shop, namespace: shop}, restoreTime: latest, backoffLimit: 0, ";

    @TempDir
    Path folder;

    String datasafed(NodeRig rig) {
        return rig.image(Image.DATASAFED_STAND_IN);
    }

    /** Further fields of the policy's spec. */
    String policySettings() {
        return "{}";
    }

    private void inNewCluster(BiConsumer<NodeRig, ObjectStore> work) {
        NodeRig rig = new NodeRig();
        try (SharedCluster cluster = new SharedCluster(TestCluster.Form.NODE)) {
            rig.shared = cluster;
            rig.space = new Space(cluster.client, "shop");
            rig.space.apply("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}");
            rig.space.apply("{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {phrase: open sesame}}");
            rig.other = Space.create(cluster.client, "staging");
            rig.image(Image.POSTGRES);
            rig.images = new JobImages(datasafed(rig), "kubectl");
            rig.start();
            try {
                rig.space.apply(ShippedBackups.actionSets());
                work.accept(rig, ObjectStore.start(rig.space, "s3", rig.image(Image.MINIO)));
            } finally {
                rig.stop();
            }
        }
    }

    @Test
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void theLastCommittedRowComesBackFromTheBucketAlone() {
        inNewCluster(this::protectAndLose);
        inNewCluster(this::importAndRestore);
    }

    private void protect(NodeRig rig) {
        new ShippedBackups(rig).policy("statefulset.kubernetes.io/pod-name: shop-0", "postgres", "1s");
        rig.space.patch(Kind.BACKUP_POLICY, "shop", "spec: " + policySettings());
    }

    private void protectAndLose(NodeRig rig, ObjectStore store) {
        ShippedBackups shipped = new ShippedBackups(rig);
        rig.space.apply(ShippedBackups.bucket(store, "name: shop"));
        shipped.startShop();
        protect(rig);
        String log = shipped.schedule("statefulset.kubernetes.io/pod-name: shop-0", "postgres", "1s");
        assertThat(rig.rekindle("backups").text()).contains("no: NoUsableBase");
        rig.databases().backUp("base", "shop", "physical");
        rig.databases().backUp("dump", "shop", "logical");
        shipped.straddle("shop-0", log);
        rig.databases().sql("shop-0", "insert into ledger values ('last')");
        shipped.awaitCovering(log, shipped.nextSecond("shop-0"));
        assertThat(rig.rekindle("backups", "shop").text()).contains("shop/shop: protected", "Every second from");

        // The store stops first, so that the archiver cannot store a last word, as it could not in a disaster.
        store.stop();
        store.shell("tar -C /data/drive -cf /data/drive.tar .");
        copy(rig, "s3:/data/drive.tar", folder.resolve("drive.tar").toString());
    }

    private void copy(NodeRig rig, String from, String to) {
        Programs.run(
                Map.of(),
                List.of(
                        Programs.tool("kubectl").toString(),
                        "--kubeconfig=" + rig.shared.cluster.kubeconfig(),
                        "--cache-dir=" + folder,
                        "--namespace=shop",
                        "cp",
                        "--retries=5",
                        from,
                        to));
    }

    private static Rig.Printed runImport(NodeRig rig, String... options) {
        return rig.rekindle(Stream.concat(
                        Stream.of(
                                "import",
                                "--repo=shop",
                                "--timeout=120",
                                "--datasafed-image=" + rig.images.datasafed()),
                        Stream.of(options))
                .toArray(String[]::new));
    }

    private void importAndRestore(NodeRig rig, ObjectStore store) {
        store.stop();
        copy(rig, folder.resolve("drive.tar").toString(), "s3:/data/drive.tar");
        store.shell("cd ..; rm -rf .minio.sys backups; tar -xf /data/drive.tar");
        store.resume();
        rig.space.apply(ShippedBackups.bucket(store, "name: shop"));
        String[] key = policySettings().equals("{}") ? new String[0] : new String[] {"--passphrase-secret=key/phrase"};
        String files = store.shell("find shop -type f | sort | xargs md5sum");

        Rig.Printed first = runImport(rig, key);
        assertThat(first.text())
                .contains(
                        "Imported /shop/base",
                        "Imported /shop/dump",
                        "a log from",
                        "3 imported, 0 updated, 0 registered already, 0 skipped")
                .doesNotContain("estimated");
        assertThat(runImport(rig, key))
                .isEqualTo(new Rig.Printed(0, "0 imported, 0 updated, 3 registered already, 0 skipped.\n"));
        assertThat(rig.rekindle("backups").text()).contains("no: ArchiverStopped");

        rig.space.apply(
                "{apiVersion: v1, kind: Secret, metadata: {name: postgres}, stringData: {username: postgres, password: open-sesame}}");
        rig.restore("back", LATEST + ShippedBackups.claim("data-shop-0"));
        rig.awaitRestore("back", Reason.Completed);
        rig.databases().apply("shard.yaml", Map.of("shard", "shop"));
        assertThat(new ShippedBackups(rig).ledgerOncePromoted("shop-0")).isEqualTo("before,after,last");
        assertThat(rig.databases().rows("shop-0")).startsWith("1000 rows of shop");

        protectAgain(rig);
        rig.space.delete(Kind.BACKUP, "dump");
        assertThat(store.shell("find shop -type f | sort | xargs md5sum").lines())
                .containsAll(files.lines().toList());
    }

    /** The same schedule starts a log of its own, and leaves the imported folders alone. */
    private void protectAgain(NodeRig rig) {
        protect(rig);
        new ShippedBackups(rig).schedule("statefulset.kubernetes.io/pod-name: shop-0", "postgres", "1s");
        rig.space.until(
                "a new log",
                () -> rig.space.list(Kind.BACKUP).stream()
                        .filter(backup ->
                                backup.inPhase(Backup.RUNNING) && backup.end().isPresent())
                        .findAny());
        rig.databases().backUp("new-base", "shop", "physical");
        assertThat(rig.space.until(
                        "protection",
                        () -> Optional.of(rig.rekindle("backups").text()).filter(text -> text.contains(" yes "))))
                .contains("and 1 more");
    }
}
