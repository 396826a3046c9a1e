package dev.rekindle.deploy;

import static java.util.stream.Collectors.joining;

import dev.rekindle.api.ops.RollbackPlan;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.deploy.forecast.Forecast;
import dev.rekindle.web.view.internal.RollbackView;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Prints the text output of {@code rekindle plan}. */
record PlanPrinter(Terminal terminal) {
    void print(Forecast forecast) {
        heading(0, forecast.kind() + " " + forecast.namespace() + "/" + forecast.name(), forecast);
        Optional.ofNullable(forecast.problem())
                .ifPresent(problem -> terminal.line(2, problem.reason() + ": " + problem.message()));
        details(2, forecast);
        Stream.concat(Stream.of(forecast), forecast.restores().stream())
                .flatMap(part -> part.decidedLater().stream())
                .distinct()
                .forEach(note -> terminal.line(2, "Later:   " + note));
        terminal.line(0, "\n");
    }

    private void heading(int indent, String title, Forecast forecast) {
        boolean refused = forecast.outcome() == Forecast.Outcome.Refuse;
        String outcome = refused ? "be refused" : forecast.outcome().name().toLowerCase(Locale.ROOT);
        terminal.heading(indent, title, "would " + outcome, refused);
    }

    private void details(int indent, Forecast forecast) {
        Optional.ofNullable(forecast.scaleOut()).ifPresent(plan -> newInstances(forecast, plan));
        forecast.restores().forEach(restore -> childRestore(indent, restore));
        Optional.ofNullable(forecast.plan())
                .ifPresent(plan -> terminal.restorePlan(indent, plan, forecast.restoreTime()));
        forecast.jobs().forEach(job -> job(indent, job));
    }

    private void newInstances(Forecast forecast, ScaleOutPlan plan) {
        plan.choices().forEach(choice -> terminal.line(2, "Chosen:  " + choice.explanation()));
        if (plan.rollback() == null) {
            addedInstances(forecast, plan);
        } else {
            swaps(plan.rollback());
        }
        plan.warnings().forEach(warning -> terminal.line(2, "Warning: " + warning));
    }

    private void swaps(RollbackPlan rollback) {
        terminal.line(2, "Back to: " + rollback.target());
        Optional.ofNullable(rollback.primaryPod()).ifPresent(pod -> terminal.line(2, "Primary: " + pod));
        rollback.swaps().forEach(swap -> terminal.line(2, "Swap:    " + RollbackView.describe(swap)));
        rollback.keptClaims().forEach(volume -> terminal.line(2, "Keep:    the claims of volume " + volume));
        terminal.line(
                2,
                "Storage: %s more, until you delete the claims that are set aside".formatted(rollback.extraStorage()));
        terminal.line(
                2,
                "Writes:  Every write that is not in that data leaves the database, and is set aside with the old volumes.");
    }

    private void addedInstances(Forecast forecast, ScaleOutPlan plan) {
        String label = forecast.newCluster() == null ? "Scale:  " : "Create: ";
        for (var part : plan.parts()) {
            String added = part.instances().stream()
                    .map(ScaleOutPlan.NewInstance::name)
                    .collect(joining(", "));
            terminal.line(
                    2,
                    "%s %s from %d to %d replicas, adding %s"
                            .formatted(label, part.name(), part.fromReplicas(), part.toReplicas(), added));
        }
        Stream.ofNullable(forecast.newCluster())
                .flatMap(cluster -> cluster.secrets().stream())
                .forEach(secret -> terminal.line(2, "Secret:  " + secret));
    }

    private void childRestore(int indent, Forecast restore) {
        // The name of an OpsRequest's Restore starts with the request's UID, which does not exist yet.
        heading(indent, "Restore " + restore.name().replaceFirst("^0{8}", "<uid>"), restore);
        details(indent + 2, restore);
    }

    private void job(int indent, Forecast.PlannedJob job) {
        String sourcePod = job.sourcePod() == null ? "" : " (" + job.sourcePod() + ")";
        String image = job.image() == null ? "" : ", with image " + job.image();
        terminal.line(
                indent,
                "Job:     %s reads %s%s into %s%s"
                        .formatted(job.step(), job.backupName(), sourcePod, destinationOf(job), image));
        terminal.variables(indent + 9, job.env());
    }

    private static String destinationOf(Forecast.PlannedJob job) {
        if (job.claims().isEmpty()) {
            return job.targetPod() == null ? "a Pod chosen later" : "Pod " + job.targetPod();
        }
        return job.claims().entrySet().stream()
                .map(claim -> claim.getKey() + " at " + claim.getValue())
                .collect(joining(", "));
    }
}
