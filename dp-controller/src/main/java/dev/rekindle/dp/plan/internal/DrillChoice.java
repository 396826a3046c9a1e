package dev.rekindle.dp.plan.internal;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.drill.DrillPlanBuilder;
import dev.rekindle.api.drill.DrillSpec;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.Destination;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.dp.plan.Source;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.internal.Draws;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Chooses the data for one run of a drill, by the rules that a Restore follows. */
public record DrillChoice(BackupCatalog catalog, DrillQuestions.PlanQuestion question, Instant now) {
    private RestoreSpec.BackupRef reference() {
        return question.drill().reference();
    }

    public Verdict<DrillPlan> ofPolicy() {
        Destination destination = holdsOnlyDumps()
                ? new Destination(Destination.Form.PODS, Set.of())
                : new Destination(Destination.Form.CLAIMS, new DrillLayout(question).wantedVolumes());
        PolicyChoice choice = new PolicyChoice(catalog, reference(), new RestoreTime.None(), destination, now);
        return choice.choose().then(newest -> choice.suitablePoints().then(points -> plan(newest, points)));
    }

    /** A dump is chosen only if the policy, or the named method, has no other kind of Backup. It must not hide that the others are unusable. */
    private boolean holdsOnlyDumps() {
        List<Source> sources = catalog.ofPolicy(requireNonNull(reference().policyName())).stream()
                .filter(backup -> reference().method() == null
                        || backup.getSpec().backupMethod().equals(reference().method()))
                .flatMap(backup -> catalog.library().kindOf(backup).stream())
                .toList();
        return !sources.isEmpty() && sources.stream().noneMatch(Source::fillsVolumes);
    }

    public Verdict<DrillPlan> ofNamed(Backup backup) {
        return catalog.library().source(backup).then(source -> {
            List<RecoveryPoint> points = catalog.pointsOf(backup, source.fillsVolumes());
            return points.stream()
                    .max(RecoveryPoint.NEWER)
                    .map(newest -> plan(at(newest, newest.end(), "The drill names this Backup."), points))
                    .orElseGet(() -> Verdict.refuse(
                            Reason.NothingToRestore,
                            "Backup %s cannot be restored. %s".formatted(backup.name(), catalog.whyUnusable(backup))));
        });
    }

    private static Selection at(RecoveryPoint point, Instant moment, String explanation) {
        return new Selection(
                point.backup(), Optional.of(moment).filter(any -> point.replays()), explanation, List.of());
    }

    private Verdict<DrillPlan> plan(Selection newest, List<RecoveryPoint> points) {
        Selection chosen =
                question.drill().getSpec().point() == DrillSpec.Point.Random ? drawn(newest, points) : newest;
        RecoveryPoint point = points.stream()
                .filter(any -> any.backup().name().equals(chosen.backup().name())
                        && chosen.time().map(any::holds).orElse(true))
                .findFirst()
                .orElseThrow();
        DrillPlanBuilder plan = DrillPlanBuilder.builder()
                .subject(question.drill().subject())
                .point(momentOf(chosen))
                .dataAgeSeconds(
                        Math.max(0, Duration.between(momentOf(newest), now).toSeconds()))
                .explanation(chosen.explanation())
                .warnings(newest.warnings())
                .restoreTime(chosen.time().orElse(null))
                .backup(new RestoreSpec.BackupRef(
                        chosen.backup().name(),
                        reference().namespace(),
                        reference().sourceTargetName()));
        return new DrillLayout(question).complete(plan, point.chain());
    }

    private static Instant momentOf(Selection selection) {
        return selection.time().or(selection.backup()::end).orElseThrow();
    }

    /** Every second of the windows is equally likely. An estimated window may end after its last commit, so it is left out. */
    private Selection drawn(Selection newest, List<RecoveryPoint> points) {
        List<RecoveryPoint> stretches = points.stream()
                .filter(point -> point.replays()
                        && Meta.annotation(point.backup(), Labels.ESTIMATED_RANGE)
                                .isEmpty())
                .toList();
        List<Window> windows = Window.of(stretches);
        if (windows.isEmpty()) {
            return drawnBackup(newest, points);
        }
        long left = question.draw()
                % windows.stream()
                        .mapToLong(window -> Draws.seconds(window.start(), window.end()))
                        .sum();
        Iterator<Window> rest = windows.iterator();
        Window window = rest.next();
        while (left >= Draws.seconds(window.start(), window.end())) {
            left -= Draws.seconds(window.start(), window.end());
            window = rest.next();
        }
        Instant moment = window.start().plusSeconds(left);
        RecoveryPoint holder = stretches.stream()
                .filter(point -> point.holds(moment))
                .max(RecoveryPoint.NEWER)
                .orElseThrow();
        return at(holder, moment, "%s was drawn at random, from the window %s.".formatted(moment, window));
    }

    /** Another method's Backups may hold other data than the check expects. */
    private Selection drawnBackup(Selection newest, List<RecoveryPoint> points) {
        Backup.Spec wanted = newest.backup().getSpec();
        List<RecoveryPoint> alike = points.stream()
                .filter(point ->
                        point.backup().getSpec().backupMethod().equals(wanted.backupMethod()) && !point.replays())
                .sorted(RecoveryPoint.NEWER)
                .toList();
        if (alike.isEmpty()) {
            return newest;
        }
        RecoveryPoint point = alike.get((int) (question.draw() % alike.size()));
        return at(
                point,
                point.end(),
                "There is no window, so Backup %s was drawn at random from %d."
                        .formatted(point.backup().name(), alike.size()));
    }
}
