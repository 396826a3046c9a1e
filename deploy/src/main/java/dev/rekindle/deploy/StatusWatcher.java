package dev.rekindle.deploy;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.WatchSpec;
import dev.rekindle.kube.watch.Watches;
import dev.rekindle.web.view.Summary;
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

/** Prints the output of {@code rekindle status --watch}: a line for each change of a Restore or an OpsRequest. */
final class StatusWatcher {
    private final Terminal terminal;
    private final Terminal.Format format;
    private final Optional<HasMetadata> named;
    /** The last line that was printed for each object, by UID. */
    private final Map<String, String> lastLines = new HashMap<>();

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
            exitCode = onChange(changes.take());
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
        printUnlessRepeated(Meta.uid(object), row);
        if (named.isEmpty() || !row.ended()) {
            return OptionalInt.empty();
        }
        return OptionalInt.of(row.tone().equals("good") ? 0 : 1);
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

    private void printUnlessRepeated(String uid, Summary row) {
        String line = "%s %s/%s  %s  %s  %s: %s"
                .formatted(
                        row.kind(),
                        row.namespace(),
                        row.name(),
                        row.phase(),
                        row.progress(),
                        row.reason(),
                        Text.oneLine(row.message()));
        if (line.equals(lastLines.put(uid, line))) {
            return;
        }
        switch (format) {
            case json -> terminal.jsonLine(row);
            case text -> terminal.line(0, Instant.now().truncatedTo(ChronoUnit.SECONDS) + "  " + line);
        }
    }
}
