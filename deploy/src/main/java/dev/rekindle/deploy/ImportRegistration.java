package dev.rekindle.deploy;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.dp.importing.internal.Finding;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.Uni;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import tools.jackson.databind.node.ObjectNode;

/** Creates the Backups that an import has found, and tells the user about each folder. One failure stops no other folder. */
final class ImportRegistration {

    private enum Result {
        Imported,
        Updated,
        Present,
        Skipped
    }

    private record Line(Result result, String text) {}

    private final ImportSession session;
    private final Terminal terminal;
    private final boolean dryRun;

    /** The Backups of the namespace by name, with those that this import has registered. */
    private final Map<String, Backup> taken = new HashMap<>();

    ImportRegistration(ImportSession session, Terminal terminal, boolean dryRun) {
        this.session = session;
        this.terminal = terminal;
        this.dryRun = dryRun;
    }

    /** Gives whether every folder is registered. A root without any Backup counts as a failure. */
    boolean register(String root, List<Finding> findings) {
        if (findings.isEmpty()) {
            throw new StartException(
                    "The repository holds no Backup in %s. Check its bucket and its pathPrefix. If the Backups were taken in another namespace, name that with --from-namespace."
                            .formatted(root));
        }
        session.list(Kind.BACKUP).forEach(backup -> taken.put(backup.name(), backup));
        Map<Result, Integer> counts = new EnumMap<>(Result.class);
        for (Finding finding : findings) {
            Line line = register(finding);
            counts.merge(line.result(), 1, Integer::sum);
            if (line.result() != Result.Present) {
                terminal.line(
                        0, Text.oneLine("%s %s: %s".formatted(verb(line.result()), finding.folder(), line.text())));
            }
        }
        terminal.line(
                0,
                "%s%d imported, %d updated, %d registered already, %d skipped."
                        .formatted(
                                dryRun ? "A real run would end with " : "",
                                counts.getOrDefault(Result.Imported, 0),
                                counts.getOrDefault(Result.Updated, 0),
                                counts.getOrDefault(Result.Present, 0),
                                counts.getOrDefault(Result.Skipped, 0)));
        return !counts.containsKey(Result.Skipped);
    }

    /** Registers the findings without a report, and gives the first that could not be registered, with the reason. */
    Optional<String> firstFailureOf(List<Finding> findings) {
        session.list(Kind.BACKUP).forEach(backup -> taken.put(backup.name(), backup));
        return findings.stream().map(this::register).toList().stream()
                .filter(line -> line.result() == Result.Skipped)
                .map(Line::text)
                .findFirst();
    }

    private String verb(Result result) {
        if (!dryRun || result == Result.Skipped) {
            return result.name();
        }
        return result == Result.Imported ? "Would import" : "Would update";
    }

    private Line register(Finding finding) {
        if (finding instanceof Finding.Whole whole) {
            try {
                return register(whole.backup());
            } catch (StartException failure) {
                return new Line(
                        Result.Skipped,
                        "Backup %s could not be registered. %s"
                                .formatted(whole.backup().name(), failure.getMessage()));
            }
        }
        if (finding instanceof Finding.Registered) {
            return new Line(Result.Present, "");
        }
        return new Line(
                Result.Skipped,
                finding instanceof Finding.Damaged damaged
                        ? damaged.reason()
                        : "The folder has no stored Backup object, so it is an unfinished Backup or a log. For a log, import again with --policy and --method. If that skips it too, add --folder %s."
                                .formatted(finding.folder()));
    }

    private Line register(Backup found) {
        Backup existing = taken.get(found.name());
        if (existing == null) {
            taken.put(found.name(), found);
            write(() -> session.api()
                    .create(Kind.BACKUP, found)
                    .chain(created -> session.api().replaceStatus(Kind.BACKUP, created, found.status())));
            return new Line(Result.Imported, describe(found));
        }
        // An import that was interrupted between its two writes has left a Backup without a status.
        boolean unfinished = existing.status().path() == null;
        boolean sameFolder = Objects.equals(
                        existing.status().path(), found.status().path())
                && Objects.equals(
                        existing.status().backupRepoName(), found.status().backupRepoName());
        if (Meta.annotation(existing, Labels.IMPORTED).isEmpty() || !(unfinished || sameFolder)) {
            return new Line(
                    Result.Skipped,
                    "Another Backup is named %s, and is left as it is. Import into another namespace, with --from-namespace."
                            .formatted(found.name()));
        }
        if (existing.status().equals(found.status())) {
            return new Line(Result.Present, "");
        }
        write(() -> withEstimateOf(found, existing)
                .chain(current -> session.api().replaceStatus(Kind.BACKUP, current, found.status())));
        return new Line(unfinished ? Result.Imported : Result.Updated, describe(found));
    }

    private Uni<Backup> withEstimateOf(Backup found, Backup existing) {
        ObjectNode annotations = Json.MAPPER
                .createObjectNode()
                .put(
                        Labels.ESTIMATED_RANGE,
                        Meta.annotation(found, Labels.ESTIMATED_RANGE).orElse(null));
        return session.api().patch(Kind.BACKUP, existing, Map.of("metadata", Map.of("annotations", annotations)));
    }

    private void write(Supplier<Uni<Backup>> change) {
        if (!dryRun) {
            session.connection()
                    .await(() -> change.get()
                            .onFailure(ApiException.class)
                            .transform(answer -> new StartException(Text.describe(answer))));
        }
    }

    private static String describe(Backup backup) {
        boolean isLog = Meta.hasLabel(backup, Labels.BACKUP_TYPE, BackupType.Continuous.name());
        return "Backup %s of policy %s, %s %s.%s"
                .formatted(
                        backup.name(),
                        backup.getSpec().backupPolicyName(),
                        isLog ? "a log from " + backup.start().orElseThrow() + " to" : "which ended at",
                        backup.end().orElseThrow(),
                        Meta.annotation(backup, Labels.ESTIMATED_RANGE).isPresent()
                                ? " That range is estimated from the times of its files."
                                : "");
    }
}
