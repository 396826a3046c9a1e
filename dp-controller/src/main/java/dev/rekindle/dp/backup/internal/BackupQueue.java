package dev.rekindle.dp.backup.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.dp.backup.plan.internal.Succession;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Watched;
import java.time.Duration;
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
    /** A place can also come free by the clock, or while another replica leads. */
    static final Next RECHECK = new Next.After(Duration.ofMinutes(1));

    /** A Backup whose passes keep failing never reaches its deadline, and must not keep its place for ever. */
    private static final Duration LONGEST_STAY = Duration.ofHours(24);

    private final int limit;

    /** When each Backup that has not started was last seen in the queue. */
    private final Map<ObjectKey, Instant> lastQueued = new HashMap<>();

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

    /** The moment from which the Backup's wait for anything but its turn counts. */
    Instant waitBegan(Backup backup) {
        return lastQueued.getOrDefault(ObjectKey.of(backup), Meta.created(backup));
    }

    /** Forgets the pass's Backup, which has started or has gone. */
    void forget(Pass pass) {
        leave(pass);
        lastQueued.remove(pass.waiter().key());
    }

    /** Takes the pass's Backup out of the queue, so that it holds up no other while it cannot start. */
    void leave(Pass pass) {
        if (waiting.remove(pass.waiter().key()) != null) {
            lastQueued.put(pass.waiter().key(), pass.now());
        }
        starting.remove(pass.waiter().key());
        due(pass).forEach(next -> pass.kube().wake(new Waiter(pass.waiter().controller(), next)));
    }

    private List<ObjectKey> due(Pass pass) {
        if (waiting.isEmpty()) {
            return List.of();
        }
        Caches caches = new Caches(pass.in(""));
        starting.removeIf(key -> caches.get(Kind.BACKUP, key).isEmpty());
        Stream<ObjectKey> running = Trimmed.keptFieldsOf(caches.peekTagged(Kind.BACKUP, Watched.BEING_TAKEN)).stream()
                .filter(backup -> Meta.within(
                        LONGEST_STAY,
                        requireNonNullElse(backup.status().startTimestamp(), Meta.created(backup)),
                        pass.now()))
                .map(ObjectKey::of);
        long taken = Stream.concat(starting.stream(), running).distinct().count();
        return waiting.entrySet().stream()
                .sorted(Map.Entry.<ObjectKey, Instant>comparingByValue()
                        .thenComparing(entry -> entry.getKey().toString()))
                .limit(Math.max(0, limit - taken))
                .map(Map.Entry::getKey)
                .toList();
    }
}
