package dev.rekindle.ops.internal;

import dev.rekindle.api.bus.internal.ChoiceQuestion;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.ops.internal.RequestedBackups;
import dev.rekindle.api.restore.ChosenBackup;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.BackupReferences;
import dev.rekindle.api.restore.internal.Destination;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Step;
import io.smallrye.common.annotation.CheckReturnValue;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the policies of a request, and its times {@code latest}, stand for. They are chosen once, before the rest of the
 * plan. From then on an operation sees a request that names Backups and times, and so do its Restores.
 *
 * @param answers one for each source of the request, or none if the request names all its Backups and times
 */
public record BackupChoices(List<ChoiceQuestion.Answer> answers, List<String> warnings) {

    /** A place in the spec where a Backup or a policy is named. */
    public record Source(
            RestoreSpec.BackupRef reference, @Nullable String time, Destination destination) {}

    /** Finds what is wrong with a reference and its time, whatever the cluster holds. */
    public static Optional<Problem> objection(RestoreSpec.BackupRef reference, @Nullable String time) {
        return BackupReferences.objection(reference).or(() -> parse(time).obstacle());
    }

    public static Optional<Problem> objection(OpsSpec.FromBackup from) {
        return objection(
                new RestoreSpec.BackupRef(from.name(), "", null, from.policyName(), from.method(), from.databaseId()),
                from.restorePointInTime());
    }

    private static Verdict<RestoreTime> parse(@Nullable String time) {
        return RestoreTime.parse("restorePointInTime", time);
    }

    /** Asks the Restore controller, which checks consent first. */
    @CheckReturnValue
    public static Step<BackupChoices> ask(Pass pass, List<Source> sources) {
        List<Verdict<ChoiceQuestion>> questions = sources.stream()
                .map(source -> parse(source.time())
                        .map(time -> new ChoiceQuestion(pass.waiter(), source.reference(), time, source.destination())))
                .toList();
        return Step.of(Verdict.all(questions)).then(all -> askIfNeeded(pass, all));
    }

    private static Step<BackupChoices> askIfNeeded(Pass pass, List<ChoiceQuestion> questions) {
        if (questions.stream()
                .noneMatch(question -> BackupReferences.needsChoice(question.reference(), question.time()))) {
            return Step.go(new BackupChoices(
                    List.of(),
                    questions.stream()
                            .flatMap(question -> question.time().rounding().stream())
                            .toList()));
        }
        return Step.each(questions, question -> Step.of(pass.kube().bus().ask(ChoiceQuestion.ADDRESS, question)))
                .map(answers -> new BackupChoices(
                        answers,
                        answers.stream()
                                .flatMap(answer -> answer.warnings().stream())
                                .toList()));
    }

    private List<ChosenBackup> choices() {
        return answers.stream().map(ChoiceQuestion.Answer::choice).toList();
    }

    /** The request as if it named the chosen Backups and times. */
    public OpsRequest appliedTo(OpsRequest request) {
        return RequestedBackups.asChosen(request, choices());
    }

    /** The plan with the choices and their warnings in it. */
    public ScaleOutPlan pinnedIn(ScaleOutPlan plan) {
        return new ScaleOutPlan(
                plan.workloadUid(),
                plan.parts(),
                Stream.concat(warnings.stream(), plan.warnings().stream())
                        .distinct()
                        .toList(),
                choices(),
                plan.rollback());
    }
}
