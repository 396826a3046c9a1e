package dev.rekindle.system.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.compatibility.Release;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.testbed.OperatorProcess;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;
import tools.jackson.databind.JsonNode;

/** Import from a claim that the released operator and ActionSets wrote to, on real PostgreSQL. datasafed is a stand-in. */
@ResourceLock(NodeRig.STANDALONE)
class ImportNodeIT {

    @RegisterExtension
    final NodeRig rig = new NodeRig();

    private final ShippedBackups shipped = new ShippedBackups(rig);

    private Rig.Printed runImport(String... options) {
        return rig.rekindle(Stream.concat(
                        Stream.of(
                                "import",
                                "--repo=" + rig.space.name(),
                                "--timeout=120",
                                "--datasafed-image=" + rig.images.datasafed()),
                        Stream.of(options))
                .toArray(String[]::new));
    }

    private String writeWithTheRelease() {
        try (OperatorProcess released = rig.startReleased()) {
            shipped.repository("storageProviderRef: pvc, volumeCapacity: 1Gi");
            shipped.startShop();
            rig.space.apply(Rig.read(Release.FIRST.file("postgresql.yaml")));
            String log = shipped.schedule("statefulset.kubernetes.io/pod-name: shop-0", "postgres", "1s");
            rig.databases().backUp("base", "shop", "physical");
            shipped.straddle("shop-0", log);
            rig.databases().sql("shop-0", "select pg_switch_wal()");
            shipped.awaitCovering(log, shipped.nextSecond("shop-0").plusSeconds(2));
            released.kill();
            return log;
        }
    }

    private void loseTheBackupObjects() {
        rig.space.all(Kind.BACKUP_SCHEDULE).delete();
        rig.space
                .list(Kind.BACKUP)
                .forEach(backup -> rig.space.patch(Kind.BACKUP, backup.name(), "metadata: {finalizers: []}"));
        rig.space.all(Kind.BACKUP).delete();
        rig.space.until(
                "the archiver to go",
                () -> Optional.of(rig.space.list(Kind.POD))
                        .filter(pods -> pods.stream()
                                .noneMatch(pod ->
                                        Meta.label(pod, Labels.BACKUP_UID).isPresent())));
    }

    /** The folders are written by hand, as KubeBlocks would leave a Backup whose second shard never finished. */
    private void addDamage(String claim) {
        String record = Json.readYaml(
                        "{metadata: {name: sharded}, spec: {backupPolicyName: kb, backupMethod: m}, status: {phase: Running, backupMethod: {name: m}, targets: [{name: a}, {name: b}]}}",
                        JsonNode.class)
                .toString();
        rig.inClaim(
                claim,
                "cd /claim/%s; mkdir -p sharded/a sharded/b garbled; echo data | tee sharded/a/x sharded/b/x; echo '%s' >sharded/a/kubeblocks-backup.json; echo '{' >garbled/kubeblocks-backup.json"
                        .formatted(rig.space.name(), record));
        // So many files make a listing of a megabyte, which no single message holds.
        rig.inClaim(claim, "cd /claim/%s/sharded/b; seq 20000 | xargs touch".formatted(rig.space.name()));
    }

    @Test
    void theReleasesLogNeedsItsPolicyAndMethodAndDamageStopsNothing() {
        String log = writeWithTheRelease();
        Instant reported = rig.space.get(Kind.BACKUP, log).end().orElseThrow();
        loseTheBackupObjects();
        rig.start();
        rig.space.apply(ShippedBackups.actionSets());
        String claim = rig.space.get(Kind.BACKUP_REPO, rig.space.name()).accessName();
        addDamage(claim);

        Rig.Printed dryRun = runImport("--dry-run");
        assertThat(dryRun.text())
                .contains(
                        "Would import",
                        log + ": The folder has no stored Backup object",
                        "--policy and --method",
                        "1 imported");
        assertThat(rig.space.list(Kind.BACKUP)).isEmpty();

        Rig.Printed run = runImport("--policy=shop", "--method=wal");
        assertThat(run.text())
                .contains(
                        "Backup sharded is unfinished",
                        "garbled/kubeblocks-backup.json is not a Backup",
                        "2 imported, 0 updated, 0 registered already, 2 skipped");
        assertThat(List.of(dryRun.exit(), run.exit())).containsOnly(1);
        assertThat(rig.space.list(Kind.BACKUP)).map(Backup::name).containsExactly("base", log);
        assertThat(rig.space.get(Kind.BACKUP, log).end().orElseThrow()).isAfterOrEqualTo(reported);

        rig.restore(
                "back",
                "backup: {policyName: shop, namespace: '%{namespace}'}, " + ShippedBackups.claim("data-back-0"));
        rig.awaitRestore("back", Reason.Completed);
        rig.databases().apply("shard.yaml", Map.of("shard", "back"));
        assertThat(shipped.ledgerOncePromoted("back-0")).isEqualTo("before,after");
        assertThat(rig.space.list(Kind.JOB)).noneMatch(job -> Meta.hasLabel(job, Labels.JOB_ROLE, "Import"));

        // With a hole after the base, a second import must close the window.
        rig.inClaim(claim, "cd /claim/%s/%s/wal; rm $(ls | tail -2 | head -1)".formatted(rig.space.name(), log));
        assertThat(runImport().text()).contains("1 updated");
        assertThat(Json.MAPPER
                        .readTree(rig.rekindle("backups", "-o", "json").text())
                        .at("/items/0/windows"))
                .isEmpty();
    }
}
