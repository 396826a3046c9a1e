package dev.rekindle.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.web.view.Inventory;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import picocli.CommandLine;

class StatusOutputTest {
    private final StringWriter out = new StringWriter();
    private final Terminal terminal = new Terminal(new PrintWriter(out), CommandLine.Help.Ansi.OFF);
    private final Inventory inventory = new Inventory();

    private static Restore restore(String name, String status) {
        return Json.readYaml(
                "{metadata: {name: %s, namespace: prod, uid: u1, creationTimestamp: '1970-01-01T00:00:00Z'}, spec: {backup: {name: nightly, namespace: prod}}, status: {%s}}"
                        .formatted(name, status),
                Restore.class);
    }

    private StatusPrinter printer(Terminal.Format format) {
        return new StatusPrinter(terminal, format, inventory, Instant.EPOCH.plusSeconds(5));
    }

    private StatusWatcher watcherOf(Optional<HasMetadata> named) {
        return new StatusWatcher(terminal, Terminal.Format.text, named);
    }

    @Test
    void theTableAlignsItsColumns() {
        inventory.add(restore("a-long-name", "phase: Running"));

        printer(Terminal.Format.text).printAll("prod");

        assertThat(out.toString()).isEqualToNormalizingNewlines("""
                NAMESPACE  NAME         KIND     PHASE    BACKUP        TARGET  PROGRESS  DURATION  REASON
                prod       a-long-name  Restore  Running  prod/nightly  -       -         5s        New
                """);
    }

    @Test
    void anEmptyListGivesAHintAsTextAndNoItemsAsJson() {
        printer(Terminal.Format.text).printAll("prod");
        assertThat(out.toString()).contains("Try -A");

        out.getBuffer().setLength(0);
        printer(Terminal.Format.json).printAll("prod");
        assertThat(out.toString()).isEqualToIgnoringWhitespace("{\"items\": []}");
    }

    @Test
    void aControlCharacterInAStatusDoesNotReachTheTerminal() {
        printer(Terminal.Format.text)
                .printOne(restore(
                        "r", "phase: Failed, conditions: [{type: Ready, reason: JobFailed, message: \"a\\e[2Jb\"}]"));

        assertThat(out.toString())
                .contains("Restore prod/r: Failed", "JobFailed: a")
                .doesNotContain("\u001b");
    }

    @ParameterizedTest
    @EnumSource
    void noCharacterThatSteersATerminalIsPrinted(Terminal.Format format) {
        printer(format)
                .printOne(
                        restore(
                                "r",
                                "phase: Failed, conditions: [{type: Ready, reason: JobFailed, message: \"a\\u202Eb\\x9Bc\\u2028d\"}]"));
        assertThat(out.toString())
                .contains(format == Terminal.Format.text ? "abcd" : "a\\u202eb\\u009bc\\u2028d")
                .matches("\\p{ASCII}*");
    }

    @Test
    void aNameMeansTheRestoreIfAnOpsRequestSharesIt() {
        inventory.add(restore("same", ""));
        inventory.add(Json.readYaml(
                "{metadata: {name: same, namespace: prod, creationTimestamp: '1970-01-02T00:00:00Z'}, spec: {type: HorizontalScaling, clusterName: c}}",
                OpsRequest.class));

        assertThat(StatusCommand.find(inventory, "prod", "same")).isInstanceOf(Restore.class);
        assertThatThrownBy(() -> StatusCommand.find(inventory, "prod", "other"))
                .hasMessageContaining("has no Restore or OpsRequest other");
    }

    @ParameterizedTest
    @CsvSource({"Completed, 0", "Failed, 1"})
    void aWatchPrintsEachChangeOnceAndExitsWithTheOutcome(String phase, int exitCode) {
        Optional<HasMetadata> running = Optional.of(restore("r", "phase: Running"));
        StatusWatcher watcher = watcherOf(running);

        assertThat(watcher.onChange(running)).isEmpty();
        assertThat(watcher.onChange(running)).isEmpty();
        assertThat(watcher.onChange(Optional.of(restore("r", "phase: " + phase))))
                .hasValue(exitCode);
        assertThat(out.toString()).hasLineCount(2);
    }

    @Test
    void aWatchDrawsABarOrElseGivesTheTimeSoFarAndTheSize() {
        String running =
                "phase: Running, conditions: [{type: Ready, reason: JobRunning, message: runs}], plan: {selectedTarget: '', storedBytes: {nightly: 2048}}, actions: {prepareData: [{objectKey: Job/j, backupName: nightly, status: Processing}], progress: [%s]}";
        StatusWatcher watcher = watcherOf(Optional.empty());

        watcher.onChange(Optional.of(restore("r", running.formatted(""))));
        watcher.onChange(Optional.of(restore(
                "r",
                running.formatted(
                        "{job: j, activity: restore, bytesDone: 1024, bytesExpected: 2048, bytesPerSecond: 100, movedAt: '%s'}"
                                .formatted(Instant.now())))));

        assertThat(out.toString())
                .contains(
                        "so far, Backup nightly holds 2.0 KiB",
                        "[##########----------] 50%  restore 1.0 KiB of 2.0 KiB, 100 B/s, 11s left");
    }

    @Test
    void aWatchOfADeletedObjectFails() {
        assertThat(watcherOf(Optional.of(restore("r", ""))).onChange(Optional.empty()))
                .hasValue(1);
        assertThat(out.toString()).contains("r was deleted.");
    }

    @Test
    void aWatchOfAllObjectsOutlastsAnEndAndADeletion() {
        StatusWatcher watcher = watcherOf(Optional.empty());

        assertThat(watcher.onChange(Optional.of(restore("r", "phase: Completed"))))
                .isEmpty();
        assertThat(watcher.onChange(Optional.empty())).isEmpty();
    }
}
