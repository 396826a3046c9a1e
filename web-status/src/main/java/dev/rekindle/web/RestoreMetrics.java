package dev.rekindle.web;

import static java.util.stream.Collectors.groupingBy;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Receipts;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Cache;
import dev.rekindle.web.view.Summary;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/**
 * Derives metrics from the Restores as they change. No label holds an object's name, because the probe port asks
 * for no token.
 */
public final class RestoreMetrics {
    /**
     * The reasons of a Restore that is making progress. With any other reason, an unfinished Restore counts as blocked.
     */
    private static final Set<String> WORKING_REASONS = Set.of(Reason.Starting.name(), Reason.JobRunning.name());

    private record Observation(String reason, Instant time, int actions) {
        static Observation of(Restore restore, Instant now) {
            return new Observation(
                    Summary.ready(restore).getReason(),
                    now,
                    restore.status().allActions().size());
        }
    }

    private final Cache<Restore> restores;
    private final PrometheusMeterRegistry meters;
    private final Clock clock;
    private final MultiGauge counts;
    private final Map<ObjectKey, Observation> unfinished = new HashMap<>();

    public RestoreMetrics(Cache<Restore> restores, PrometheusMeterRegistry meters, Clock clock) {
        this.restores = restores;
        this.meters = meters;
        this.clock = clock;
        this.counts = MultiGauge.builder("rekindle.restores")
                .description("Restores that exist")
                .register(meters);
        countDropped(0);
        restores.listen((key, topics) -> observe(key));
    }

    /** Returns all metrics in Prometheus' text format. */
    public synchronized String scrape() {
        List.copyOf(unfinished.keySet()).forEach(this::observe);
        counts.register(countsByPhaseAndReason(), true);
        return meters.scrape();
    }

    private List<MultiGauge.Row<?>> countsByPhaseAndReason() {
        Map<Tags, Long> byTags =
                restores.all().stream().collect(groupingBy(RestoreMetrics::tagsOf, Collectors.counting()));
        return byTags.entrySet().stream()
                .<MultiGauge.Row<?>>map(count -> MultiGauge.Row.of(count.getKey(), count.getValue()))
                .toList();
    }

    private static Tags tagsOf(Restore restore) {
        return Tags.of(
                "phase",
                Summary.phaseOf(restore),
                "reason",
                Summary.ready(restore).getReason());
    }

    /**
     * Counts what happened to a Restore since it was last observed. Only changes that this process saw are counted, so
     * a restart counts nothing twice.
     */
    private synchronized void observe(ObjectKey key) {
        Instant now = clock.instant();
        Optional<Restore> current = restores.get(key);
        Observation before = unfinished.remove(key);
        current.filter(restore -> !restore.status().ended())
                .ifPresent(restore -> unfinished.put(key, Observation.of(restore, now)));
        if (before == null) {
            return;
        }
        countBlockedTime(before, now);
        current.ifPresent(restore -> {
            countDropped(droppedSince(before, restore));
            recordDurationIfEnded(restore);
        });
    }

    private void countBlockedTime(Observation before, Instant now) {
        if (!WORKING_REASONS.contains(before.reason())) {
            meters.counter("rekindle.restore.blocked.seconds", "reason", before.reason())
                    .increment(Math.max(0, Duration.between(before.time(), now).toMillis()) / 1000.0);
        }
    }

    /** How many variables were dropped from the Jobs that the Restore has started since the observation. */
    private static long droppedSince(Observation before, Restore restore) {
        List<RestoreAction> actions = restore.status().allActions();
        return actions.stream()
                .skip(before.actions())
                .flatMap(action -> Receipts.of(action, actions).stream())
                .filter(variable -> variable.dropped() != null)
                .count();
    }

    private void recordDurationIfEnded(Restore restore) {
        Instant end = restore.status().completionTimestamp();
        if (end != null) {
            Timer.builder("rekindle.restore.duration")
                    .description("From creation to end")
                    .tag("phase", Summary.phaseOf(restore))
                    .serviceLevelObjectives(LongStream.of(10, 60, 300, 900, 3600, 14_400, 43_200)
                            .mapToObj(Duration::ofSeconds)
                            .toArray(Duration[]::new))
                    .register(meters)
                    .record(Duration.between(Meta.created(restore), end));
        }
    }

    private void countDropped(long variables) {
        meters.counter("rekindle.dropped.variables").increment((double) variables);
    }
}
