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

/** Metrics derived from the Restores as they change. No label holds a name, since the probe port asks for no token. */
public final class RestoreMetrics {
    /** With these reasons a Restore is doing its work. Any other, before its end, blocks it. */
    private static final Set<String> WORKING = Set.of(Reason.Starting.name(), Reason.JobRunning.name());

    private record Seen(String reason, Instant since, int actions) {}

    private final Cache<Restore> restores;
    private final PrometheusMeterRegistry meters;
    private final Clock clock;
    private final MultiGauge counts;
    private final Map<ObjectKey, Seen> unfinished = new HashMap<>();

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

    /** In Prometheus' text form. */
    public synchronized String scrape() {
        List.copyOf(unfinished.keySet()).forEach(this::observe);
        counts.register(
                restores.all().stream()
                        .collect(groupingBy(
                                restore -> Tags.of(
                                        "phase",
                                        Summary.phaseOf(restore),
                                        "reason",
                                        Summary.ready(restore).getReason()),
                                Collectors.counting()))
                        .entrySet()
                        .stream()
                        .<MultiGauge.Row<?>>map(count -> MultiGauge.Row.of(count.getKey(), count.getValue()))
                        .toList(),
                true);
        return meters.scrape();
    }

    /** Only what this process saw happen is counted, so a restart counts nothing twice. */
    private synchronized void observe(ObjectKey key) {
        Instant now = clock.instant();
        Optional<Restore> current = restores.get(key);
        Seen before = unfinished.remove(key);
        current.filter(restore -> !restore.status().ended())
                .ifPresent(restore -> unfinished.put(
                        key,
                        new Seen(
                                Summary.ready(restore).getReason(),
                                now,
                                restore.status().allActions().size())));
        if (before == null) {
            return;
        }
        if (!WORKING.contains(before.reason())) {
            meters.counter("rekindle.restore.blocked.seconds", "reason", before.reason())
                    .increment(Math.max(0, Duration.between(before.since(), now).toMillis()) / 1000.0);
        }
        current.ifPresent(restore -> {
            List<RestoreAction> actions = restore.status().allActions();
            countDropped(actions.stream()
                    .skip(before.actions())
                    .flatMap(action -> Receipts.of(action, actions).stream())
                    .filter(variable -> variable.dropped() != null)
                    .count());
            Optional.ofNullable(restore.status().completionTimestamp())
                    .ifPresent(end -> Timer.builder("rekindle.restore.duration")
                            .description("From creation to end")
                            .tag("phase", Summary.phaseOf(restore))
                            .serviceLevelObjectives(LongStream.of(10, 60, 300, 900, 3600, 14_400, 43_200)
                                    .mapToObj(Duration::ofSeconds)
                                    .toArray(Duration[]::new))
                            .register(meters)
                            .record(Duration.between(Meta.created(restore), end)));
        });
    }

    private void countDropped(long variables) {
        meters.counter("rekindle.dropped.variables").increment((double) variables);
    }
}
