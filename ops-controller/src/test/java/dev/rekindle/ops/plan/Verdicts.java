package dev.rekindle.ops.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;

/** Assertions on a verdict, its reason and its message. */
final class Verdicts {
    private Verdicts() {}

    static <T> T value(Verdict<T> verdict) {
        assertThat(verdict.obstacle()).isEmpty();
        return ((Verdict.Go<T>) verdict).value();
    }

    static void assertRefused(Verdict<?> verdict, Reason reason, String... words) {
        assertThat(verdict).isInstanceOf(Verdict.Refuse.class);
        assertProblem(verdict, reason, words);
    }

    static void assertWaits(Verdict<?> verdict, Reason reason, String... words) {
        assertThat(verdict).isInstanceOf(Verdict.Wait.class);
        assertProblem(verdict, reason, words);
    }

    private static void assertProblem(Verdict<?> verdict, Reason reason, String... words) {
        Problem problem = verdict.obstacle().orElseThrow();
        assertThat(problem.message()).contains(words);
        assertThat(problem.reason()).isEqualTo(reason);
    }
}
