package dev.rekindle.deploy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.model.Text;
import dev.rekindle.web.view.Answers;
import java.io.PrintWriter;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** Lines for a person. Whatever an object holds is printed as text; colour follows NO_COLOR and whether this is a terminal. */
record Terminal(PrintWriter out, CommandLine.Help.Ansi ansi) {

    enum Format {
        text,
        json
    }

    static Terminal of(CommandLine.Model.@Nullable CommandSpec command) {
        CommandLine line = requireNonNull(command).commandLine();
        return new Terminal(line.getOut(), line.getColorScheme().ansi());
    }

    void line(int indent, String text) {
        Text.printable(text).lines().forEach(line -> out.println(" ".repeat(indent) + line));
        out.flush();
    }

    /** A heading that ends in a phase or an outcome. */
    void heading(int indent, String text, String verdict, boolean bad) {
        out.println(" ".repeat(indent) + Text.oneLine(text) + ": "
                + ansi.string("@|bold" + (bad ? ",red " : " ") + verdict + "|@"));
    }

    void table(int indent, List<List<String>> rows) {
        for (List<String> row : rows) {
            line(
                    indent,
                    IntStream.range(0, row.size())
                            .mapToObj(column -> {
                                int width = rows.stream()
                                        .mapToInt(other ->
                                                Text.oneLine(other.get(column)).length())
                                        .max()
                                        .orElse(0);
                                return String.format("%-" + (width + 2) + "s", Text.oneLine(row.get(column)));
                            })
                            .collect(joining())
                            .stripTrailing());
        }
    }

    void source(int indent, RestorePlan plan, @Nullable String restoreTime) {
        line(
                indent,
                "Chain:   %s, in namespace %s"
                        .formatted(
                                plan.backups().stream()
                                        .map(pin -> pin.name() + " (" + pin.type() + ")")
                                        .collect(joining(" > ")),
                                plan.sourceNamespace()));
        line(indent, "Target:  " + (plan.selectedTarget().isEmpty() ? "the only one" : plan.selectedTarget()));
        if (restoreTime != null) {
            line(indent, "Replay:  stops at " + restoreTime);
        }
        plan.claims()
                .forEach(claim -> line(
                        indent,
                        "Claim:   %s (%s)%s%s"
                                .formatted(
                                        claim.name(),
                                        claim.existingUid() == null ? "new" : "overwritten",
                                        claim.sourcePod() == null ? "" : " from the copy of Pod " + claim.sourcePod(),
                                        claim.snapshot() == null ? "" : " from snapshot " + claim.snapshot())));
        plan.warnings().forEach(warning -> line(indent, "Warning: " + warning));
    }

    void variables(int indent, List<EnvReceipt> env) {
        table(
                indent,
                env.stream()
                        .map(variable -> List.of(
                                variable.name(),
                                variable.source(),
                                variable.dropped() != null
                                        ? "(dropped)"
                                        : requireNonNullElse(variable.value(), "(not shown)")))
                        .toList());
    }

    void json(Object value, boolean oneLine) {
        out.println((oneLine ? Answers.MAPPER.writer() : Answers.MAPPER.writerWithDefaultPrettyPrinter())
                .writeValueAsString(value));
        out.flush();
    }
}
