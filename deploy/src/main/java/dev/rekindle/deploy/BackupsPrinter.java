package dev.rekindle.deploy;

import dev.rekindle.dp.protection.internal.Protection;
import dev.rekindle.kube.model.Text;
import dev.rekindle.web.view.Summary;
import dev.rekindle.web.view.internal.ProtectionText;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Prints the output of {@code rekindle backups}. */
record BackupsPrinter(Terminal terminal, Terminal.Format format) {

    private static final int NEWEST_BACKUPS = 10;

    /** The place is the namespace that was searched, in words. */
    void print(List<Protection> rows, boolean inFull, String place) {
        if (format == Terminal.Format.json) {
            terminal.prettyJson(Map.of("items", rows));
        } else if (rows.isEmpty()) {
            terminal.line(0, "There is no policy, Backup or CloudNativePG Cluster in %s.".formatted(place));
        } else if (inFull) {
            rows.forEach(this::printOne);
        } else {
            printTable(rows);
        }
    }

    private void printTable(List<Protection> rows) {
        List<String> heading = List.of(
                "NAMESPACE",
                "NAME",
                "PROTECTED",
                "DATA AGE",
                "NEWEST WINDOW",
                "NEXT RUN",
                "STORED",
                "LAST FAILURE",
                "LAST PROOF");
        terminal.table(
                0,
                Stream.concat(Stream.of(heading), rows.stream().map(BackupsPrinter::cells))
                        .toList());
        for (Protection row : rows.stream().filter(any -> !any.isProtected()).toList()) {
            terminal.line(0, "\n");
            terminal.line(
                    0,
                    Text.oneLine("%s/%s: %s".formatted(row.namespace(), row.name(), Summary.headline(row.message()))));
        }
    }

    private static List<String> cells(Protection row) {
        ProtectionText text = new ProtectionText(row);
        int older = row.windows().size() - 1;
        return List.of(
                row.namespace(),
                row.name() + (row.kind().equals(Protection.CLUSTER) ? " (CloudNativePG)" : ""),
                row.isProtected() ? "yes" : "no: " + row.reason(),
                text.age(),
                text.windows().stream().findFirst().orElse("-") + (older > 0 ? " and %d more".formatted(older) : ""),
                text.nextRun(),
                text.stored(),
                Optional.ofNullable(row.lastFailure())
                        .map(Protection.Failure::failedAt)
                        .map(Instant::toString)
                        .orElse("-"),
                text.lastProof());
    }

    private void printOne(Protection row) {
        ProtectionText text = new ProtectionText(row);
        terminal.heading(
                0,
                "%s %s/%s".formatted(text.kind(), row.namespace(), row.name()),
                row.isProtected() ? "protected" : "not protected",
                !row.isProtected());
        terminal.line(2, (row.isProtected() ? "" : row.reason() + ": ") + row.message());
        row.faults().stream().skip(1).forEach(fault -> terminal.line(2, fault.reason() + ": " + fault.message()));
        terminal.line(2, "Data age: " + text.age());
        text.windows().forEach(window -> terminal.line(2, "Window:   " + window));
        row.running()
                .forEach(backup -> terminal.line(2, "Running:  %s, %s".formatted(backup.name(), backup.description())));
        terminal.line(2, "Next run: " + text.nextRun());
        terminal.line(2, "Stored:   " + text.stored());
        if (!row.drills().isEmpty()) {
            terminal.line(2, "Proof:    " + text.lastProof());
        }
        row.drills()
                .forEach(drill -> terminal.line(
                        2,
                        "Drill:    %s, %s: %s"
                                .formatted(text.nameOf(drill), drill.reason(), Summary.headline(drill.message()))));
        Optional.ofNullable(row.lastFailure())
                .ifPresent(failure -> terminal.line(
                        2,
                        "Failure:  %s, at %s: %s"
                                .formatted(
                                        failure.name(),
                                        Objects.toString(failure.failedAt(), "an unknown time"),
                                        failure.message())));
        printNewestBackups(row.bases());
    }

    private void printNewestBackups(List<Protection.StoredBackup> bases) {
        int older = Math.max(0, bases.size() - NEWEST_BACKUPS);
        if (older > 0) {
            terminal.line(2, "%d older Backups are left out. -o json lists them.".formatted(older));
        }
        terminal.table(
                2,
                bases.stream()
                        .skip(older)
                        .map(base -> List.of(
                                "Backup: ",
                                base.name(),
                                base.method(),
                                base.endedAt().toString(),
                                ProtectionText.size(base.bytes()) + (base.abandoned() ? ProtectionText.ABANDONED : "")))
                        .toList());
    }
}
