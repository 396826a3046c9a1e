package dev.rekindle.cnpg.sidecar;

import static java.util.Objects.requireNonNull;

import dev.rekindle.cnpg.plan.Exit;
import dev.rekindle.cnpg.plan.PluginException;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Pushes the WAL file that PostgreSQL asks for, and in the background the files that wait behind it. Each request starts
 * one more push, so wal.maxParallel processes stay busy until a backlog is gone. Use it on one thread at a time.
 */
final class WalPushes {
    /** How many waiting files one look at the directory remembers. After an outage there can be more than fit the heap. */
    private static final int REMEMBERED = 1000;

    /**
     * A WAL file as it is now, on its way to one stanza. A push is remembered only in memory: after a restart the file is
     * pushed again, which is harmless.
     */
    record Push(String stanza, Path file, FileTime modified) {
        static Push of(PgBackRest stanza, Path file) throws IOException {
            if (!Files.isRegularFile(file)) {
                throw PluginException.refusal(
                        "The WAL file %s does not exist in the sidecar. Check that it mounts the same volumes as PostgreSQL."
                                .formatted(file));
            }
            return new Push(stanza.commands().identity(), file, Files.getLastModifiedTime(file));
        }
    }

    private final Map<Push, CommandRunner.Running> ahead = new HashMap<>();
    private final TreeSet<Path> waiting = new TreeSet<>();

    /** Returns the result of pushing this very file.  */
    Exit push(PgBackRest stanza, Push requested) throws IOException, InterruptedException {
        List<Push> next = new ArrayList<>();
        for (Path file : waitingBehind(requested.file(), stanza.configuration().parallelism() - 1)) {
            next.add(Push.of(stanza, file));
        }
        cancelUnless(push -> push.equals(requested) || next.contains(push));
        next.forEach(push ->
                ahead.computeIfAbsent(push, any -> stanza.runner().start("archive-push", lineFor(stanza, push))));
        return finish(stanza, requested);
    }

    /**
     * Kills the pushes in the background, and forgets those that have succeeded. Call it after any failure, since whoever
     * mends that failure may empty the repository.
     */
    void forget() {
        cancelUnless(push -> false);
    }

    /** A push that failed in the background is tried again, since the cause may have passed. */
    private Exit finish(PgBackRest stanza, Push requested) throws IOException, InterruptedException {
        CommandRunner.Running early = ahead.remove(requested);
        if (early != null) {
            try {
                Exit exit = early.await();
                if (exit.succeeded()) {
                    return exit;
                }
            } finally {
                early.cancel();
            }
        }
        return stanza.run("archive-push", lineFor(stanza, requested));
    }

    private static List<String> lineFor(PgBackRest stanza, Push push) {
        return stanza.commands().push(push.file().toString());
    }

    private void cancelUnless(Predicate<Push> wanted) {
        ahead.keySet().stream()
                .filter(wanted.negate())
                .toList()
                .forEach(push -> requireNonNull(ahead.remove(push)).cancel());
    }

    /** The oldest files that PostgreSQL has marked ready, apart from the requested file. */
    private List<Path> waitingBehind(Path requested, int count) throws IOException {
        waiting.remove(requested);
        if (waiting.size() < count || !waiting.stream().limit(count).allMatch(WalPushes::isReady)) {
            lookForReadyFiles(requested);
        }
        return waiting.stream().limit(count).filter(WalPushes::isReady).toList();
    }

    private static boolean isReady(Path file) {
        return Files.exists(file)
                && Files.exists(file.resolveSibling("archive_status").resolve(file.getFileName() + ".ready"));
    }

    private void lookForReadyFiles(Path requested) throws IOException {
        waiting.clear();
        Path markers = requested.resolveSibling("archive_status");
        if (!Files.isDirectory(markers)) {
            return;
        }
        try (DirectoryStream<Path> ready = Files.newDirectoryStream(markers, "*.ready")) {
            for (Path marker : ready) {
                Path file = requested.resolveSibling(
                        String.valueOf(marker.getFileName()).replace(".ready", ""));
                if (!file.equals(requested) && waiting.add(file) && waiting.size() > REMEMBERED) {
                    waiting.pollLast();
                }
            }
        }
    }
}
