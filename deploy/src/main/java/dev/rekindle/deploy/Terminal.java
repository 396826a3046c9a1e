package dev.rekindle.deploy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.Promotion;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.model.Text;
import dev.rekindle.web.view.Answers;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/**
 * Prints a command's output. Control characters from objects never reach the terminal. Colour is used only on a
 * terminal, and not with NO_COLOR.
 */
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

    /** Prints a heading that ends in a phase or an outcome. */
    void heading(int indent, String text, String verdict, boolean bad) {
        out.println(" ".repeat(indent) + Text.oneLine(text) + ": "
                + ansi.string("@|bold" + (bad ? ",red " : " ") + verdict + "|@"));
    }

    void table(int indent, List<List<String>> rows) {
        List<Integer> widths = IntStream.range(
                        0, rows.isEmpty() ? 0 : rows.get(0).size())
                .mapToObj(column -> columnWidth(rows, column))
                .toList();
        for (List<String> row : rows) {
            String cells = IntStream.range(0, row.size())
                    .mapToObj(column -> padded(row.get(column), widths.get(column) + 2))
                    .collect(joining());
            line(indent, cells.stripTrailing());
        }
    }

    private static int columnWidth(List<List<String>> rows, int column) {
        return rows.stream()
                .mapToInt(row -> Text.oneLine(row.get(column)).length())
                .max()
                .orElse(0);
    }

    private static String padded(String cell, int width) {
        return String.format("%-" + width + "s", Text.oneLine(cell));
    }

    /** Prints what a Restore reads, and which claims it fills. */
    void restorePlan(int indent, RestorePlan plan, @Nullable String restoreTime) {
        String chain = plan.backups().stream()
                .map(backup -> backup.name() + " (" + backup.type() + ")")
                .collect(joining(" > "));
        Optional.ofNullable(plan.choice()).ifPresent(choice -> line(indent, "Chosen:  " + choice.explanation()));
        line(indent, "Chain:   %s, in namespace %s".formatted(chain, plan.sourceNamespace()));
        line(indent, "Target:  " + (plan.selectedTarget().isEmpty() ? "the only one" : plan.selectedTarget()));
        if (restoreTime != null) {
            line(indent, "Replay:  stops at " + restoreTime);
        }
        plan.claims().forEach(claim -> line(indent, "Claim:   " + describe(claim) + roleOf(claim, plan.promotion())));
        plan.notes().forEach(note -> line(indent, "Note:    " + note));
        plan.warnings().forEach(warning -> line(indent, "Warning: " + warning));
    }

    private static String roleOf(RestorePlan.PlannedClaim claim, @Nullable Promotion promotion) {
        if (promotion == null) {
            return "";
        }
        return claim.mountedBy(promotion.job()) ? ", for the primary" : ", for a standby";
    }

    private static String describe(RestorePlan.PlannedClaim claim) {
        return "%s (%s)%s%s"
                .formatted(
                        claim.name(),
                        claim.existingUid() == null ? "new" : "overwritten",
                        claim.sourcePod() == null ? "" : " from the copy of Pod " + claim.sourcePod(),
                        claim.snapshot() == null ? "" : " from snapshot " + claim.snapshot());
    }

    void variables(int indent, List<EnvReceipt> env) {
        table(
                indent,
                env.stream()
                        .map(variable -> List.of(variable.name(), variable.source(), shownValue(variable)))
                        .toList());
    }

    private static String shownValue(EnvReceipt variable) {
        return variable.dropped() != null ? "(dropped)" : requireNonNullElse(variable.value(), "(not shown)");
    }

    void prettyJson(Object value) {
        out.println(Text.printableJson(
                Answers.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(value)));
        out.flush();
    }

    void jsonLine(Object value) {
        out.println(Text.printableJson(Answers.MAPPER.writeValueAsString(value)));
        out.flush();
    }
}
