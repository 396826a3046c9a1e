package dev.rekindle.dp.plan;

import static dev.rekindle.dp.plan.Given.assertRefused;
import static dev.rekindle.dp.plan.Given.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import io.fabric8.kubernetes.api.model.VolumeMount;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ClusterBackupsTest {
    private final Given given = new Given();

    private Verdict<ClusterBackup> describe(Backup backup, Optional<Instant> time) {
        return ClusterBackups.describe(backup, time, given.library());
    }

    private static Backup annotated(Backup backup) {
        backup.getMetadata()
                .setAnnotations(Map.of(
                        Labels.CLUSTER_SNAPSHOT,
                        "cluster of " + backup.name(),
                        Labels.ENCRYPTED_ACCOUNTS,
                        "accounts of " + backup.name()));
        return backup;
    }

    @Test
    void aPhysicalBackupGivesItsVolumesTargetsAndAnnotations() {
        Backup backup = annotated(given.full(Given.perPod("shop-db-0")));
        backup.getMetadata().getLabels().put(Labels.COMPONENT_NAME, "db");

        ClusterBackup described = value(describe(backup, Optional.empty()));

        assertThat(List.of(described.uid(), described.snapshot(), described.accounts(), described.part()))
                .containsExactly("uid-of-nightly", "cluster of nightly", "accounts of nightly", "db");
        assertThat(described.targets()).containsExactly(new ClusterBackup.Target("", "db", true));
        assertThat(described.volumes()).containsExactly("data");
        assertThat(described.loads()).isFalse();
    }

    @Test
    void aLogicalBackupFillsNoVolumeEvenIfItsMethodMountsOne() {
        ClusterBackup described = value(describe(given.backup("dump", "logical", 0, ""), Optional.empty()));

        assertThat(described.volumes()).isEmpty();
        assertThat(described.loads()).isTrue();
        assertThat(described.mounts()).extracting(VolumeMount::getMountPath).containsExactly("/data");
    }

    @Test
    void theShardingLabelOutranksTheComponentLabel() {
        Backup backup = given.full("");
        backup.getMetadata()
                .getLabels()
                .putAll(Map.of(Labels.COMPONENT_NAME, "part-xq7", Labels.SHARDING_NAME, "part"));

        assertThat(value(describe(backup, Optional.empty())).part()).isEqualTo("part");
    }

    @Test
    void aContinuousBackupTakesTheClusterFromItsBaseIfThatHasOne() {
        Backup base = given.backup("base", "Full", 10, "");
        Backup log = annotated(given.log());
        Optional<Instant> time = Optional.of(Given.at(30));
        assertThat(value(describe(log, time)).snapshot()).isEqualTo("cluster of log");

        annotated(base);
        ClusterBackup described = value(describe(log, time));
        assertThat(List.of(described.uid(), described.snapshot(), described.accounts()))
                .containsExactly("uid-of-log", "cluster of base", "accounts of base");
    }

    @Test
    void anIncrementalBackupKeepsItsOwnCluster() {
        annotated(given.backup("base", "Full", 0, ""));

        assertThat(value(describe(annotated(given.incremental("later", 5, "base")), Optional.empty()))
                        .snapshot())
                .isEqualTo("cluster of later");
    }

    @Test
    void aBackupThatFillsVolumesMustNameThem() {
        assertRefused(
                describe(given.full("backupMethod: {name: Full, actionSetName: Full}"), Optional.empty()),
                Reason.NothingToRestore,
                "Backup nightly",
                "has no targetVolumes");
    }
}
