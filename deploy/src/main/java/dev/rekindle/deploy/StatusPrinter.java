package dev.rekindle.deploy;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.web.view.Inventory;
import dev.rekindle.web.view.RequestView;
import dev.rekindle.web.view.RestoreView;
import dev.rekindle.web.view.Summary;
import dev.rekindle.web.view.internal.RollbackView;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Prints the output of {@code rekindle status} without --watch: a table of all objects, or one object in full. */
record StatusPrinter(Terminal terminal, Terminal.Format format, Inventory inventory, Instant now) {
    private static final List<String> COLUMNS =
            List.of("NAMESPACE", "NAME", "KIND", "PHASE", "BACKUP", "TARGET", "PROGRESS", "DURATION", "REASON");

    /** Prints every object. {@code namespace} is the namespace that was listed, or empty for all namespaces. */
    void printAll(String namespace) {
        List<HasMetadata> all = inventory.newestFirst();
        if (format == Terminal.Format.json) {
            terminal.prettyJson(Map.of("items", all.stream().map(this::view).toList()));
        } else if (all.isEmpty()) {
            terminal.line(
                    0,
                    namespace.isEmpty()
                            ? "There is no Restore and no OpsRequest."
                            : "Namespace " + namespace + " has no Restore and no OpsRequest. Try -A.");
        } else {
            terminal.table(
                    0,
                    Stream.concat(Stream.of(COLUMNS), all.stream().map(this::tableRow))
                            .toList());
        }
    }

    private List<String> tableRow(HasMetadata object) {
        Summary row = Summary.of(object, now);
        return List.of(
                row.namespace(),
                row.name(),
                row.kind(),
                row.phase(),
                row.sourceNamespace() + "/" + row.backupName(),
                row.target(),
                row.progress(),
                row.duration(),
                row.reason());
    }

    private Object view(HasMetadata object) {
        return object instanceof Restore restore
                ? RestoreView.of(restore, now)
                : RequestView.of((OpsRequest) object, inventory.restores(), now);
    }

    void printOne(HasMetadata object) {
        if (format == Terminal.Format.json) {
            terminal.prettyJson(view(object));
            return;
        }
        Summary row = Summary.of(object, now);
        terminal.heading(
                0,
                row.kind() + " " + ObjectKey.of(object),
                row.phase(),
                row.tone().equals("bad"));
        terminal.line(2, row.reason() + ": " + row.message());
        if (object instanceof Restore restore) {
            printRestore(restore);
        } else {
            printRequest(RequestView.of((OpsRequest) object, inventory.restores(), now));
        }
    }

    private void printRestore(Restore restore) {
        Optional.ofNullable(restore.status().plan())
                .ifPresent(plan -> terminal.restorePlan(
                        2, plan, RestoreTime.of(restore).map(Instant::toString).orElse(null)));
        RestoreView view = RestoreView.of(restore, now);
        view.actions().forEach(this::printJob);
        view.transfers()
                .forEach(transfer ->
                        terminal.line(2, "Now:     %s  (%s)".formatted(transfer.withBar(), transfer.job())));
        printCleanUp(view.cleanUp());
    }

    private void printJob(RestoreView.ActionView action) {
        String targetPod =
                action.target() == null ? "" : ", for Pod " + action.target().name();
        terminal.line(2, "Job:     %s (%s) is %s%s".formatted(action.job(), action.name(), action.status(), targetPod));
        terminal.line(11, action.message());
        terminal.variables(11, action.env());
    }

    private void printRequest(RequestView view) {
        view.warnings().forEach(warning -> terminal.line(2, "Warning: " + warning));
        terminal.table(
                2, view.instances().stream().map(StatusPrinter::instanceRow).toList());
        view.loads()
                .forEach(load -> terminal.line(
                        2,
                        "Load:    %s by Restore %s  %s"
                                .formatted(load.component(), load.restoreName(), load.restorePhase())));
        Optional.ofNullable(view.rollback()).ifPresent(this::printRollback);
        printCleanUp(view.cleanUp());
    }

    private void printRollback(RollbackView rollback) {
        rollback.swaps().forEach(swap -> terminal.line(2, "Swap:    " + RollbackView.describe(swap)));
        if (!rollback.undo().isEmpty()) {
            terminal.line(2, "To swap the old volumes back in, apply:");
            terminal.line(4, rollback.undo());
            terminal.line(2, "To delete them for good, run:");
            terminal.line(4, rollback.deletion());
        }
    }

    private static List<String> instanceRow(RequestView.InstanceView instance) {
        String restore = instance.restoreName().isEmpty() ? "" : "Restore " + instance.restoreName();
        return List.of(instance.name(), instance.status(), restore, instance.restorePhase(), instance.message());
    }

    private void printCleanUp(String message) {
        if (!message.isEmpty()) {
            terminal.line(2, "After:   " + message);
        }
    }
}
