package dev.rekindle.dp.backup.internal;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.dp.backup.plan.internal.Succession;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Watched;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Lets only so many Backups be taken at once, the oldest first. A Backup that waits here costs no call, and is woken
 * when its turn has come. Use an instance from one verticle's thread only. After a restart, the first passes fill it
 * again.
 */
final class BackupQueue {
    private final int limit;

    /** The Backups that are ready to start, with the times of their creation. */
    private final Map<ObjectKey, Instant> waiting = new HashMap<>();

    /** The Backups that have been let through, and that the cache does not show as Running yet. */
    private final Set<ObjectKey> starting = new HashSet<>();

    /** A limit of zero lets every Backup through. */
    BackupQueue(int limit) {
        this.limit = limit;
    }

    /** Goes ahead if it is the Backup's turn. A log, and the first base after a Rollback, never wait: each minute without them is unprotected. */
    Step<?> awaitTurn(Pass pass, Backup backup) {
        ObjectKey key = ObjectKey.of(backup);
        if (limit == 0
                || BackupReconciler.isContinuous(backup)
                || Succession.isFirstBase(backup)
                || starting.contains(key)) {
            return Step.proceed();
        }
        waiting.put(key, Meta.created(backup));
        if (!due(pass).contains(key)) {
            return Step.waitFor(Reason.Queued.because(
                    "Other Backups come first. The operator's --max-backups lets %d be taken at once."
                            .formatted(limit)));
        }
        waiting.remove(key);
        starting.add(key);
        return Step.proceed();
    }

    /** Whether the pass's Backup is in the queue, and its turn has not come. */
    boolean holdsBack(Pass pass) {
        return waiting.containsKey(pass.waiter().key())
                && !due(pass).contains(pass.waiter().key());
    }

    /** Takes the pass's Backup out of the queue, because it has started, has gone or cannot start. */
    void leave(Pass pass) {
        waiting.remove(pass.waiter().key());
        starting.remove(pass.waiter().key());
        due(pass).forEach(next -> pass.kube().wake(new Waiter(pass.waiter().controller(), next)));
    }

    /** A Backup whose pass fails must not hold up those behind it. One that has been let through keeps its place, since its start may have been written. */
    void leaveIfWaiting(Pass pass) {
        if (waiting.containsKey(pass.waiter().key())) {
            leave(pass);
        }
    }

    private List<ObjectKey> due(Pass pass) {
        if (waiting.isEmpty()) {
            return List.of();
        }
        long taken = Stream.concat(
                        starting.stream(),
                        Trimmed.keptFieldsOf(new Caches(pass.in("")).peekTagged(Kind.BACKUP, Watched.BEING_TAKEN))
                                .stream()
                                .map(ObjectKey::of))
                .distinct()
                .count();
        return waiting.entrySet().stream()
                .sorted(Map.Entry.<ObjectKey, Instant>comparingByValue()
                        .thenComparing(entry -> entry.getKey().toString()))
                .limit(Math.max(0, limit - taken))
                .map(Map.Entry::getKey)
                .toList();
    }
}
