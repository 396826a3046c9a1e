package dev.rekindle.dp.importing.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.bus.internal.RepositoryLook;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PolicyHoldingsTest {
    private static final BackupPolicy POLICY =
            Json.readYaml("{metadata: {name: shop}, spec: {backupMethods: []}}", BackupPolicy.class);

    private final StringBuilder listing = new StringBuilder();
    private final List<Finding> findings = new ArrayList<>();
    private final List<Backup> existing = new ArrayList<>();

    private void file(String path, int hour) {
        listing.append("2026-03-05T%02d:00:00Z\t1\t%s\n".formatted(hour, path));
    }

    private void whole(String name, String policy, int hour) {
        file(name + "/data", hour);
        file(name + "_owner", hour);
        findings.add(new Finding.Whole(
                "/prod/" + name,
                Json.readYaml(
                        "{metadata: {name: %s}, spec: {backupPolicyName: %s}, status: {path: /prod/%1$s}}"
                                .formatted(name, policy),
                        Backup.class)));
    }

    private void damaged(String name, int hour) {
        file(name + "/data", hour);
        findings.add(new Finding.Damaged("/prod/" + name, "Its record is cut off."));
    }

    private Verdict<RepositoryLook.Result> verdict() {
        return new PolicyHoldings(POLICY, new StoredFiles("/prod", listing.toString()), findings, existing).judge(true);
    }

    @Test
    void onlyAnotherPolicysBackupsLeaveTheRepositoryEmpty() {
        whole("theirs", "billing", 1);
        assertThat(verdict()).isEqualTo(Verdict.go(new RepositoryLook.Result.Empty(true)));

        file("theirs-too/data", 1);
        assertThat(verdict().obstacle().orElseThrow().reason()).isEqualTo(Reason.RepositoryNotEmpty);
    }

    @Test
    void aDamagedFolderAloneIsNotEmpty() {
        damaged("nightly", 1);

        assertThat(verdict().obstacle().orElseThrow().message())
                .contains("does not start empty", "Its record is cut off.");
    }

    @Test
    void anOlderDamagedFolderIsAWarningAndANewerOneBlocks() {
        whole("nightly", "shop", 2);
        damaged("older", 1);
        assertThat(verdict())
                .isEqualTo(Verdict.go(new RepositoryLook.Result.Registered(
                        List.of("Folder /prod/older was not imported. Its record is cut off."))));

        damaged("log", 3);
        assertThat(verdict().obstacle().orElseThrow().message())
                .contains("/prod/log is newer than every usable Backup");
    }

    @Test
    void aBackupThatWasImportedFromAnotherFolderCounts() {
        existing.add(Json.readYaml(
                "{metadata: {name: nightly}, spec: {backupPolicyName: shop}, status: {phase: Completed, path: /old/nightly}}",
                Backup.class));

        assertThat(verdict()).isEqualTo(Verdict.go(new RepositoryLook.Result.Registered(List.of())));
    }
}
