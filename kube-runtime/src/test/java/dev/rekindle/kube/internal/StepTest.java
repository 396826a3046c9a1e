package dev.rekindle.kube.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.ApiException;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class StepTest {
    private static final Problem BLOCKER = Reason.Queued.because("blocked");
    private static final Problem CAUSE = Reason.InvalidSpec.because("refused");

    private final List<String> ran = new ArrayList<>();

    private Step<String> step(String name) {
        return Step.from(Uni.createFrom().item(name).invoke(() -> ran.add(name)));
    }

    private static <T> Verdict<T> run(Step<T> step) {
        return step.verdict().await().indefinitely();
    }

    @Test
    void stepsRunInOrderAndOnlyOnceSubscribed() {
        Step<String> flow = step("read").check(read -> step("check")).then(read -> step(read + "-write"));
        assertThat(ran).isEmpty();
        assertThat(run(flow)).isEqualTo(Verdict.go("read-write"));
        assertThat(ran).containsExactly("read", "check", "read-write");
    }

    @Test
    void theFirstWaitEndsTheFlow() {
        Step<String> flow = step("read")
                .check(read -> Step.waitFor(BLOCKER))
                .refuseIf(read -> Optional.of(CAUSE))
                .invoke(ran::add)
                .then(() -> step("write"));
        assertThat(run(flow)).isEqualTo(new Verdict.Wait<>(BLOCKER));
        assertThat(ran).containsExactly("read");
    }

    @Test
    void theFirstRefusalEndsTheFlow() {
        assertThat(run(Step.unless(Optional.of(CAUSE)).then(() -> step("write"))))
                .isEqualTo(new Verdict.Refuse<>(CAUSE));
        assertThat(ran).isEmpty();
    }

    @Test
    void amongManyStepsARefusalOutranksAnEarlierWait() {
        List<Step<String>> steps = List.of(Step.waitFor(BLOCKER), step("second"), Step.refuse(CAUSE));
        assertThat(run(Step.each(steps, step -> step))).isEqualTo(new Verdict.Refuse<>(CAUSE));
        assertThat(ran).containsExactly("second");
    }

    @Test
    void aHandlerSeesOnlyItsOwnKindOfObstacle() {
        Step<String> waiting = Step.waitFor(BLOCKER);
        Step<String> refused = Step.refuse(CAUSE);
        assertThat(run(waiting.onRefusal(cause -> Step.go("handled")))).isEqualTo(new Verdict.Wait<>(BLOCKER));
        assertThat(run(refused.onWait(blocker -> Step.go("handled")))).isEqualTo(new Verdict.Refuse<>(CAUSE));
        assertThat(run(refused.onRefusal(cause -> Step.go(cause.message())))).isEqualTo(Verdict.go("refused"));
    }

    @Test
    void aFailureIsNoRefusalUnlessItIsNamed() {
        Step<String> failing = Step.from(Uni.createFrom().failure(ApiException.answering("GET", "pods", 500, "{}")));
        assertThatThrownBy(() -> run(failing.onObstacle(problem -> Step.go("hidden"))
                        .onFailure(ApiException.withCode(403), denial -> Verdict.go("hidden"))))
                .isInstanceOf(ApiException.class);
        assertThat(run(failing.onFailure(ApiException.withCode(500), error -> new Verdict.Refuse<>(CAUSE))))
                .isEqualTo(new Verdict.Refuse<>(CAUSE));
    }
}
