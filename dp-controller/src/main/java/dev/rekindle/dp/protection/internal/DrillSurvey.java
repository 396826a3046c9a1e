package dev.rekindle.dp.protection.internal;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.drill.RestoreDrill;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Finds the drills of each database. */
public final class DrillSurvey {
    private final Map<String, List<RestoreDrill>> bySubject;

    public DrillSurvey(List<RestoreDrill> drills) {
        this.bySubject = drills.stream()
                .sorted(comparing(drill -> ObjectKey.of(drill).toString()))
                .collect(groupingBy(RestoreDrill::subject));
    }

    /**
     * Judges a database with the faults that its drills have found, and adds those drills.
     *
     * @param kind {@link Protection#POLICY} or {@link Protection#CLUSTER}
     */
    public Protection judge(String kind, ObjectKey database, Instant now, Function<List<Fault>, Protection> judgement) {
        List<DrillSummary> drills = bySubject.getOrDefault(kind + " " + database, List.of()).stream()
                .map(drill -> DrillSummary.of(drill, now))
                .filter(drill -> drill.namespace().equals(database.namespace()) || hadConsent(drill))
                .toList();
        return judgement
                .apply(drills.stream().flatMap(drill -> drill.fault().stream()).toList())
                .withDrills(drills);
    }

    /** Anybody can name another namespace's policy in a drill, and must not get onto its page by that. */
    private static boolean hadConsent(DrillSummary drill) {
        return drill.lastProof() != null || drill.runs().stream().anyMatch(run -> run.point() != null);
    }
}
