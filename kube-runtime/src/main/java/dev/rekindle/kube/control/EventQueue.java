package dev.rekindle.kube.control;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends Events one at a time, warnings first, so that during a flood of Restores the Events take little of the API
 * server's time. Safe from any thread.
 */
public final class EventQueue {
    private static final Logger LOG = LoggerFactory.getLogger(EventQueue.class);

    /** The limit for each type of Event. Beyond it the oldest waiting Event is dropped, and remains only in the log. */
    static final int MOST_WAITING = 10_000;

    private final KubeApi api;
    private final Deque<Events.Notice> warnings = new ArrayDeque<>();
    private final Deque<Events.Notice> others = new ArrayDeque<>();
    private final PassLog passLog = new PassLog();
    private boolean sending;

    EventQueue(KubeApi api) {
        this.api = api;
    }

    /** The log in which each Event and each failed pass also appears. */
    PassLog passLog() {
        return passLog;
    }

    void add(Events.Notice notice) {
        synchronized (this) {
            Deque<Events.Notice> line = notice.warns() ? warnings : others;
            if (line.size() == MOST_WAITING) {
                line.remove();
            }
            line.add(notice);
            if (sending) {
                return;
            }
            sending = true;
        }
        Multi.createBy()
                .repeating()
                .uni(() -> take().map(this::send).orElseGet(() -> just(false)))
                .whilst(sent -> sent)
                .subscribe()
                .with(sent -> {});
    }

    private synchronized Optional<Events.Notice> take() {
        Optional<Events.Notice> next = Optional.ofNullable((warnings.isEmpty() ? others : warnings).poll());
        sending = next.isPresent();
        return next;
    }

    private Uni<Boolean> send(Events.Notice notice) {
        return Uni.createFrom()
                .deferred(() -> api.create(Kind.EVENT, notice.toEvent()))
                .onFailure()
                .invoke(failure ->
                        LOG.debug("{}: Event not written: {}", notice.about().getName(), Text.describe(failure)))
                .onItemOrFailure()
                .transform((created, failure) -> true);
    }
}
