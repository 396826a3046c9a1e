package dev.rekindle.deploy;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.dp.plan.internal.Transfers;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.WatchSpec;
import dev.rekindle.kube.watch.Watches;
import dev.rekindle.web.view.Summary;
import dev.rekindle.web.view.internal.Transfer;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Prints the output of {@code rekindle status --watch}: a line for each change of a Restore or an OpsRequest. */
final class StatusWatcher {
    private final Terminal terminal;
    private final Terminal.Format format;
    private final Optional<HasMetadata> named;
    /** The last line that was printed for each object, by UID. */
    private final Map<String, String> lastLines = new HashMap<>();

    private Optional<HasMetadata> latest = Optional.empty();

    /** Watches the named object, or every object if none is named. */
    StatusWatcher(Terminal terminal, Terminal.Format format, Optional<HasMetadata> named) {
        this.terminal = terminal;
        this.format = format;
        this.named = named;
    }

    /** Blocks until the named object has ended, and returns the exit code. Without a named object it never returns. */
    int watch(ClusterConnection connection, String namespace) throws InterruptedException {
        BlockingQueue<Optional<HasMetadata>> changes = startWatches(connection, namespace);
        OptionalInt exitCode = OptionalInt.empty();
        while (exitCode.isEmpty()) {
            // The elapsed time moves on without any change of the object.
            exitCode = Stream.ofNullable(changes.poll(Transfers.INTERVAL.toSeconds(), TimeUnit.SECONDS))
                    .findFirst()
                    .map(this::onChange)
                    .orElseGet(this::onSilence);
        }
        return exitCode.getAsInt();
    }

    private BlockingQueue<Optional<HasMetadata>> startWatches(ClusterConnection connection, String namespace) {
        Watches watches = new Watches(
                connection.api(),
                namespace.isEmpty() ? Set.of() : Set.of(namespace),
                List.of(WatchSpec.whole(Kind.RESTORE), WatchSpec.whole(Kind.OPS_REQUEST)));
        BlockingQueue<Optional<HasMetadata>> changes = new LinkedBlockingQueue<>();
        for (Kind<? extends HasMetadata> kind : List.of(Kind.RESTORE, Kind.OPS_REQUEST)) {
            watches.cache(kind).listen((key, topics) -> {
                if (isWatched(kind, key)) {
                    changes.add(watches.cache(kind).get(key).map(HasMetadata.class::cast));
                }
            });
        }
        connection.vertx().deployVerticle(watches).await();
        return changes;
    }

    private boolean isWatched(Kind<?> kind, ObjectKey key) {
        return named.map(object -> object.getKind().equals(kind.name())
                        && ObjectKey.of(object).equals(key))
                .orElse(true);
    }

    /** Prints a changed object, which is empty if it was deleted. Returns an exit code if the watch is over. */
    OptionalInt onChange(Optional<HasMetadata> changed) {
        if (changed.isEmpty()) {
            return onDeletion();
        }
        HasMetadata object = changed.orElseThrow();
        Summary row = Summary.of(object, Instant.now());
        latest = changed;
        printUnlessRepeated(object, row);
        if (named.isEmpty() || !row.ended()) {
            return OptionalInt.empty();
        }
        return OptionalInt.of(row.tone().equals("good") ? 0 : 1);
    }

    private OptionalInt onSilence() {
        latest.filter(object -> named.isPresent())
                .ifPresent(object -> printUnlessRepeated(object, Summary.of(object, Instant.now())));
        return OptionalInt.empty();
    }

    private OptionalInt onDeletion() {
        if (named.isEmpty()) {
            return OptionalInt.empty();
        }
        if (format == Terminal.Format.text) {
            terminal.line(0, Meta.name(named.orElseThrow()) + " was deleted.");
        }
        return OptionalInt.of(1);
    }

    private void printUnlessRepeated(HasMetadata object, Summary row) {
        String line = "%s %s/%s  %s  %s  %s: %s%s"
                .formatted(
                        row.kind(),
                        row.namespace(),
                        row.name(),
                        row.phase(),
                        row.progress(),
                        row.reason(),
                        Text.oneLine(row.message()),
                        bar(object, row));
        if (line.equals(lastLines.put(Meta.uid(object), line))) {
            return;
        }
        switch (format) {
            case json -> terminal.jsonLine(row);
            case text -> terminal.line(0, Instant.now().truncatedTo(ChronoUnit.SECONDS) + "  " + line);
        }
    }

    /** The progress of a Restore's least advanced Job. A Job that waits for something has none worth showing. */
    private String bar(HasMetadata object, Summary row) {
        return format == Terminal.Format.text
                        && object instanceof Restore restore
                        && row.reason().equals(Reason.JobRunning.name())
                ? Transfer.of(restore, Instant.now()).stream()
                        .findFirst()
                        .map(transfer -> "  " + transfer.withBar())
                        .orElse("")
                : "";
    }
}
