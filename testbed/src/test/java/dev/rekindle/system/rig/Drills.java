package dev.rekindle.system.rig;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.drill.DrillRun;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.testbed.Space;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The RestoreDrills of one namespace. */
public record Drills(Space space) {
    public void apply(String name, String spec) {
        space.apply("{apiVersion: rekindle.dev/v1alpha1, kind: RestoreDrill, metadata: {name: %s}, spec: {%s}}"
                .formatted(name, spec));
    }

    public void runNow(String name, Object request) {
        space.patch(Kind.DRILL, name, "metadata: {annotations: {rekindle.dev/run-now: '%s'}}".formatted(request));
    }

    /** Waits until the Ready condition has the reason and the words. */
    public RestoreDrill await(String name, Reason reason, String... words) {
        return space.await(Kind.DRILL, name, drill -> {
            Condition ready = Rig.ready(drill.status().conditions());
            return reason.name().equals(ready.getReason()) && Stream.of(words).allMatch(ready.getMessage()::contains);
        });
    }

    /** Waits for the run of that number to end, which it must do with the reason and the words. */
    public DrillRun result(String name, long number, Reason reason, String... words) {
        DrillRun run = space.await(
                        Kind.DRILL,
                        name,
                        drill -> drill.status()
                                .lastRun()
                                .filter(last -> last.number() >= number)
                                .isPresent())
                .status()
                .runs()
                .get(0);
        assertThat(run.reason()).as(run.message()).isEqualTo(reason.name());
        assertThat(run.message() + "\n" + run.checkOutput())
                .contains(Stream.concat(Stream.of(""), Stream.of(words)).toList());
        assertThat(run.passed()).isEqualTo(reason == Reason.Passed);
        return run;
    }

    /** Creates a drill without a schedule, and waits for its run. */
    public DrillRun once(String name, String spec, Reason reason, String... words) {
        apply(name, spec);
        return result(name, 1, reason, words);
    }

    /** Every object that has a drill's label, as its kind and name. */
    public List<String> leftOver() {
        return Stream.of(
                        Kind.RESTORE,
                        Kind.JOB,
                        Kind.POD,
                        Kind.CLAIM,
                        Kind.SECRET,
                        Kind.NETWORK_POLICY,
                        Kind.POSTGRES_CLUSTER)
                .flatMap(kind -> space.all(kind).withLabel(Labels.DRILL_UID).list().getItems().stream()
                        .map(object -> kind.name() + " " + Meta.name(object)))
                .toList();
    }

    /** Gives what is left once every drill says that it has cleaned up. */
    public List<String> afterCleanUp() {
        space.until(
                "the drills to clean up",
                () -> Optional.of(space.list(Kind.DRILL))
                        .filter(all -> all.stream()
                                .allMatch(drill -> drill.status().current() == null
                                        && Conditions.isMet(drill.status().conditions(), Conditions.CLEANED_UP))));
        return leftOver();
    }

    /** Plays the controller that lets a deleted claim go. */
    public void releaseClaims() {
        space.list(Kind.CLAIM).stream()
                .filter(Meta::terminating)
                .forEach(claim -> space.patch(Kind.CLAIM, Meta.name(claim), "metadata: {finalizers: []}"));
    }

    /** Gives what is left once the drill says that it has cleaned up, on a cluster without controllers. */
    public List<String> afterCleanUpOf(String drill) {
        space.await(Kind.DRILL, drill, found -> {
            releaseClaims();
            return Conditions.isMet(found.status().conditions(), Conditions.CLEANED_UP);
        });
        return leftOver();
    }

    /** Waits for a released Job of that role, on a cluster without controllers. */
    public Job runningJob(String role) {
        return space.until("a running Job of " + role, () -> {
            releaseClaims();
            return space.list(Kind.JOB).stream()
                    .filter(job -> Meta.hasLabel(job, Labels.JOB_ROLE, role) && !Jobs.ended(job) && !Jobs.idle(job))
                    .findAny();
        });
    }
}
