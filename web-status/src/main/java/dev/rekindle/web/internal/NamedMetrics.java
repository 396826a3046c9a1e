package dev.rekindle.web.internal;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.dp.protection.internal.DrillSummary;
import dev.rekindle.dp.protection.internal.Protection;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Watches;
import dev.rekindle.web.view.Summary;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The metrics whose labels hold the names of policies, Clusters and requests. The probe port asks for no token, so they
 * are served only with --policy-metrics.
 */
public final class NamedMetrics {

    /** A request with one of these reasons is moving, or waits for another object that has a metric of its own. */
    private static final Set<String> NOT_BLOCKED = Stream.of(
                    Reason.Starting, Reason.JobRunning, Reason.RestoreRunning, Reason.Queued)
            .map(Reason::name)
            .collect(toSet());

    private record Figure(MultiGauge gauge, Function<Protection, Optional<? extends Number>> value) {}

    private final Watches watches;
    private final Clock clock;
    private final MeterRegistry meters;
    private final List<Figure> figures = new ArrayList<>();
    private final MultiGauge faults;
    private final MultiGauge blocked;
    private final DrillMetrics drills;

    public NamedMetrics(Watches watches, MeterRegistry meters, Clock clock) {
        this.watches = watches;
        this.clock = clock;
        this.meters = meters;
        this.drills = new DrillMetrics(meters);
        this.faults = MultiGauge.builder("rekindle.policy.fault")
                .description("Why a database is not protected")
                .register(meters);
        this.blocked = MultiGauge.builder("rekindle.request.blocked")
                .description("A Restore or OpsRequest that is not moving")
                .register(meters);
        add("protected", "Whether a restore would go well", row -> Optional.of(row.isProtected() ? 1 : 0));
        add(
                "data.age.seconds",
                "The age of the newest data that can be restored",
                row -> Optional.ofNullable(row.dataAgeSeconds()));
        add("window.seconds", "The length of the newest window", NamedMetrics::newestWindow);
        add(
                "last.backup.timestamp.seconds",
                "When the newest Backup ended",
                row -> Optional.ofNullable(row.lastBackup())
                        .map(last -> last.endedAt().getEpochSecond()));
        add(
                "last.backup.bytes",
                "The size of the newest Backup",
                row -> Optional.ofNullable(row.lastBackup()).map(Protection.StoredBackup::bytes));
        add(
                "next.run.timestamp.seconds",
                "When the next Backup is due",
                row -> Optional.ofNullable(row.nextRun()).map(Instant::getEpochSecond));
        add("stored.bytes", "The size of all Backups", row -> Optional.ofNullable(row.storedBytes()));
    }

    private void add(String name, String description, Function<Protection, Optional<? extends Number>> value) {
        figures.add(new Figure(
                MultiGauge.builder("rekindle.policy." + name)
                        .description(description)
                        .register(meters),
                value));
    }

    private static Optional<Long> newestWindow(Protection row) {
        return row.windows().stream()
                .max(comparing(Protection.DatabaseWindow::end))
                .map(window -> Duration.between(window.start(), window.end()).toSeconds());
    }

    /** Brings the gauges up to date, before a scrape. */
    public synchronized void refresh() {
        drills.refresh(watches.cache(Kind.DRILL).all().stream()
                .map(drill -> DrillSummary.of(drill, clock.instant()))
                .toList());
        List<Protection> rows = CachedSurvey.of(watches).judge(policy -> true, cluster -> true, clock.instant());
        for (Figure figure : figures) {
            figure.gauge()
                    .register(
                            rows.stream()
                                    .flatMap(
                                            row -> figure
                                                    .value()
                                                    .apply(row)
                                                    .map(value -> MultiGauge.Row.of(tagsOf(row), value))
                                                    .stream())
                                    .toList(),
                            true);
        }
        setToOne(
                faults,
                rows.stream()
                        .flatMap(row -> row.faults().stream()
                                .map(fault ->
                                        tagsOf(row).and("reason", fault.reason().name()))));
        setToOne(
                blocked,
                unfinished()
                        .filter(request ->
                                !NOT_BLOCKED.contains(Summary.ready(request).getReason()))
                        .map(NamedMetrics::tagsOfRequest));
    }

    private static void setToOne(MultiGauge gauge, Stream<Tags> series) {
        gauge.register(series.distinct().map(tags -> MultiGauge.Row.of(tags, 1)).toList(), true);
    }

    private Stream<HasMetadata> unfinished() {
        return Stream.concat(
                watches.cache(Kind.RESTORE).all().stream()
                        .filter(restore -> !restore.status().ended()),
                watches.cache(Kind.OPS_REQUEST).all().stream()
                        .filter(request -> !request.status().ended()));
    }

    private static Tags tagsOf(Protection row) {
        return Tags.of("kind", row.kind(), "namespace", row.namespace(), "policy", row.name());
    }

    private static Tags tagsOfRequest(HasMetadata request) {
        return Tags.of(
                "kind",
                request.getKind(),
                "namespace",
                request.getMetadata().getNamespace(),
                "name",
                Meta.name(request),
                "reason",
                Summary.ready(request).getReason());
    }
}
