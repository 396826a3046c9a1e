package dev.rekindle.dp.plan.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.dp.plan.Source;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** Chooses the base that a Continuous Backup is replayed onto. */
final class PointInTime {
    private static final String SKIP_BASE = "dataprotection.kubeblocks.io/skip-base-backup-restore-in-pitr";

    private final Source log;
    private final Instant start;
    private final Instant end;
    private final Library library;

    private final BackupCatalog catalog;
    private final boolean fillsClaims;

    private PointInTime(Source log, Instant start, Instant end, Library library, boolean fillsClaims) {
        this.catalog = new BackupCatalog(library);
        this.fillsClaims = fillsClaims;
        this.log = log;
        this.start = start;
        this.end = end;
        this.library = library;
    }

    static Verdict<BackupChain> chain(Source log, Optional<Instant> time, Library library, boolean fillsClaims) {
        Backup backup = log.backup();
        if (backup.start().isEmpty() || backup.end().isEmpty()) {
            return backup.inPhase(Backup.RUNNING)
                    ? waitFor(
                            Reason.BackupNotReady,
                            "Waiting for Continuous Backup %s to report the time range that it holds."
                                    .formatted(log.name()))
                    : refuse(
                            Reason.BackupUnusable,
                            "Continuous Backup %s has no status.timeRange, so no moment is known to be in it. Choose another Backup."
                                    .formatted(log.name()));
        }
        PointInTime choice =
                new PointInTime(log, backup.start().get(), backup.end().get(), library, fillsClaims);
        return time.map(choice::reaching)
                .orElseGet(() -> choice.unreachable("No time to restore to was given", List.of()));
    }

    /**
     * Gives the stretches of the log for which {@link #chain} goes ahead, oldest first. A base serves from its own end
     * until the next base that can be used.
     */
    static List<RecoveryPoint> stretches(Source log, Library library, boolean fillsClaims) {
        Backup backup = log.backup();
        return backup.start().isEmpty() || backup.end().isEmpty()
                ? List.of()
                : new PointInTime(log, backup.start().get(), backup.end().get(), library, fillsClaims).stretches();
    }

    private List<RecoveryPoint> stretches() {
        NavigableMap<Instant, Verdict<BackupChain>> byStart = chainsByFirstSecond();
        List<RecoveryPoint> stretches = new ArrayList<>();
        byStart.forEach((from, verdict) -> {
            Instant next = byStart.higherKey(from);
            Instant until = next == null ? end.truncatedTo(ChronoUnit.SECONDS) : next.minusSeconds(1);
            if (verdict instanceof Verdict.Go<BackupChain> chain && !from.isAfter(until)) {
                stretches.add(new RecoveryPoint(chain.value(), from, until));
            }
        });
        return List.copyOf(stretches);
    }

    private NavigableMap<Instant, Verdict<BackupChain>> chainsByFirstSecond() {
        NavigableMap<Instant, Verdict<BackupChain>> chains = new TreeMap<>();
        if (!needsBase()) {
            chains.put(roundedUp(start), go(BackupChain.alone(log)));
            return chains;
        }
        for (Backup base : catalog.bases(log.backup(), end, fillsClaims)) {
            Verdict<BackupChain> chain = chainOf(base);
            if (!(chain instanceof Verdict.Refuse<BackupChain>)) {
                chains.put(roundedUp(base.end().orElseThrow()), chain.then(found -> onto(found, List.of())));
            }
        }
        return chains;
    }

    private static Instant roundedUp(Instant time) {
        return time.minusNanos(1).truncatedTo(ChronoUnit.SECONDS).plusSeconds(1);
    }

    private Verdict<BackupChain> reaching(Instant time) {
        if (time.isBefore(start) || time.isAfter(end)) {
            return unreachable(
                    "%s lies outside what was archived, which is %s to %s%s"
                            .formatted(time, start, end, log.backup().inPhase(Backup.RUNNING) ? " so far" : ""),
                    List.of());
        }
        if (!needsBase()) {
            return go(BackupChain.alone(log));
        }
        List<String> rejected = new ArrayList<>();
        List<String> warnings = new ArrayList<>();
        for (BackupCatalog.Candidate considered : catalog.candidates(log.backup(), time, fillsClaims)) {
            Backup candidate = considered.backup();
            if (considered.exclusion().isPresent()) {
                rejected.add(candidate.name() + " (" + considered.exclusion().get() + ")");
                continue;
            }
            Verdict<BackupChain> base = chainOf(candidate);
            if (!(base instanceof Verdict.Refuse<BackupChain> unusable)) {
                return base.then(found -> onto(found, warnings));
            }
            String why = candidate.name() + " (" + unusable.problem().message() + ")";
            rejected.add(why);
            if (warnings.isEmpty()) {
                warnings.add("An older base is used, because the latest cannot be: " + why);
            }
        }
        return unreachable("No base Backup reaches " + time, rejected);
    }

    private boolean needsBase() {
        return !Boolean.FALSE.equals(
                log.actionSet().orElseThrow().restoreSteps().baseBackupRequired());
    }

    private Verdict<BackupChain> chainOf(Backup base) {
        return library.source(base)
                .then(source -> source.type() == BackupType.Full || source.type() == BackupType.Incremental
                        ? BackupChain.of(source, Optional.empty(), library)
                        : refuse(Reason.ChainBroken, "Its ActionSet is of type " + source.type() + "."));
    }

    private Verdict<BackupChain> onto(BackupChain base, List<String> warnings) {
        boolean fetchesBaseItself = Meta.annotation(log.actionSet().orElseThrow(), SKIP_BASE)
                .filter("true"::equals)
                .isPresent();
        if (fetchesBaseItself && base.head().type() == BackupType.Incremental) {
            return refuse(
                    Reason.ChainBroken,
                    "The ActionSet of Backup %s restores its base itself, which it cannot do for Incremental Backup %s. Choose a time whose latest base is Full."
                            .formatted(log.name(), base.head().name()));
        }
        return go(new BackupChain(base.members(), fetchesBaseItself ? List.of() : base.links(), warnings)
                .followedBy(new BackupChain.Link(log, Optional.of(base.head()), List.of())));
    }

    private Verdict<BackupChain> unreachable(String what, List<String> rejected) {
        List<Window> windows = Window.of(stretches());
        String window = windows.isEmpty()
                ? "No time is reachable until a Full Backup completes while archiving runs."
                : "Choose a time from %s."
                        .formatted(
                                Text.list(windows.stream().map(Window::toString).toList()));
        return refuse(
                Reason.RestoreTimeUnreachable,
                "Continuous Backup %s: %s. %s%s"
                        .formatted(
                                log.name(),
                                what,
                                window,
                                rejected.isEmpty() ? "" : " Rejected bases: " + Text.list(rejected) + "."));
    }
}
