package dev.rekindle.dp.backup.plan;

import static dev.rekindle.dp.backup.plan.BackupFixture.UID;
import static dev.rekindle.dp.backup.plan.BackupFixture.mainOf;
import static dev.rekindle.dp.backup.plan.BackupFixture.podOf;
import static dev.rekindle.dp.backup.plan.BackupFixture.unescaped;
import static dev.rekindle.dp.backup.plan.BackupFixture.variablesOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.kube.model.internal.ShellScript;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs the Jobs' commands in this machine's own sh. datasafed is a stand-in that keeps the repository in a folder. */
@Timeout(60)
class ChoresTest {
    private final BackupFixture given = new BackupFixture();

    @TempDir
    Path scratch;

    private Path folder;
    private Path ownerFile;
    private String fault = "none";

    private record Outcome(int exit, String output) {}

    @BeforeEach
    void installDatasafed() throws IOException {
        String script =
                ShellScript.load(ChoresTest.class, "datasafed-stand-in.sh").text();
        assertThat(Files.writeString(scratch.resolve("datasafed"), "#!/bin/sh\n" + script)
                        .toFile()
                        .setExecutable(true))
                .isTrue();
        folder = scratch.resolve("repository/prod/nightly");
        ownerFile = scratch.resolve("repository/prod/nightly_owner");
    }

    private Outcome run(Container container) throws IOException, InterruptedException {
        // In a Pod, /tmp is the container's own.
        ProcessBuilder builder =
                new ProcessBuilder(Stream.concat(container.getCommand().stream(), container.getArgs().stream())
                        .map(word -> unescaped(word).replace("/tmp/said", "said"))
                        .toList());
        Map<String, String> variables = builder.environment();
        variables.keySet().retainAll(Set.of("PATH"));
        variables.putAll(variablesOf(container));
        variables.put("PATH", scratch + ":" + variables.get("PATH"));
        variables.put("FAULT", fault);
        Process process =
                builder.directory(scratch.toFile()).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Outcome(process.waitFor(), output);
    }

    private Outcome claim() throws Exception {
        return run(podOf(given.job(Task.Stage.DATA)).getInitContainers().get(1));
    }

    private Outcome delete() throws Exception {
        return run(mainOf(given.chores().removing(given.backup())));
    }

    private Outcome check() throws Exception {
        return run(mainOf(given.chores().check("home", "probe")));
    }

    private void storeFilesOf(String owner) throws IOException {
        Files.writeString(Files.createDirectories(folder).resolve("base.tar"), "rows");
        Files.writeString(ownerFile, owner);
    }

    private static void assertFailed(Outcome outcome, String words) {
        assertThat(outcome.exit()).isEqualTo(1);
        assertThat(outcome.output()).contains(words);
    }

    @Test
    void aBackupClaimsAnEmptyFolderAndKeepsItOnARetry() throws Exception {
        assertThat(claim().exit()).isZero();
        assertThat(ownerFile).hasContent(UID);

        storeFilesOf(UID);
        assertThat(claim().exit()).isZero();
    }

    @Test
    void anotherBackupsFolderIsNeitherClaimedNorDeleted() throws Exception {
        storeFilesOf("other");

        assertFailed(claim(), "files of an earlier Backup");
        assertThat(delete().exit())
                .as("This Backup stored nothing, so it has nothing to delete.")
                .isZero();
        given.status = "timeRange: {}";
        assertFailed(delete(), "does not name this Backup");
        assertThat(folder.resolve("base.tar")).exists();
        assertThat(ownerFile).hasContent("other");
    }

    @Test
    void deletionRemovesTheFolderAndItsOwnerFileAndCanBeRepeated() throws Exception {
        given.status = "timeRange: {}";
        storeFilesOf(UID);

        assertThat(delete().exit()).isZero();
        assertThat(folder.getParent()).isEmptyDirectory();
        assertThat(delete().exit()).isZero();
    }

    @Test
    void deletionFailsIfTheFilesRemain() throws Exception {
        storeFilesOf(UID);
        fault = "keeps-files";

        assertFailed(delete(), "still holds files");
        assertThat(ownerFile).exists();
    }

    @Test
    void anUnreachableStoreIsNotTakenForAnEmptyFolder() throws Exception {
        fault = "unreachable";

        assertFailed(claim(), "connection refused");
        assertFailed(delete(), "connection refused");
    }

    @Test
    void aBucketsNotFoundIsNotTakenForAnEmptyFolder() throws Exception {
        given.repo = "spec: {accessMethod: Tool}, status: {toolConfigSecretName: config}";

        assertFailed(delete(), "answered 404");
    }

    @Test
    void theRepositoryCheckLeavesNothingAndNoticesADeletionThatDoesNothing() throws Exception {
        assertThat(check().exit()).isZero();
        assertThat(scratch.resolve("repository/team")).isEmptyDirectory();

        fault = "keeps-files";
        assertFailed(check(), "still there");
    }

    @Test
    void aRecordTooLargeForOneVariableIsStoredWholeBesideEachCopy() throws Exception {
        given.target = "selectedTargetPods: [db-0, db-1], podSelector: {strategy: All}";
        Map<String, String> note = Map.of("note", "it's $(A) $$ %s ".repeat(10_000));
        Backup backup = given.backup();
        backup.getMetadata().getAnnotations().putAll(note);
        backup.getMetadata().getAnnotations().put(Labels.STORED_AT, "bucket");

        Job job = given.chores().recording(backup, given.task(Task.Stage.RECORD), Instant.EPOCH);

        assertThat(run(mainOf(job)).exit()).isZero();
        for (String copy : List.of("db-0", "db-1")) {
            Backup stored = Json.read(Files.readString(folder.resolve(copy + "/kubeblocks-backup.json")), Backup.class);
            assertThat(stored.status().phase()).isEqualTo(Backup.COMPLETED);
            assertThat(stored.getMetadata().getAnnotations()).isEqualTo(note);
        }
    }
}
