package dev.rekindle.api.decision;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The outcome of a decision. */
public sealed interface Verdict<T> {
    record Go<T>(T value) implements Verdict<T> {}

    /** The work is blocked for now. The same question may have another answer later. */
    record Wait<T>(Problem problem) implements Verdict<T> {}

    /** The work can never go ahead. */
    record Refuse<T>(Problem problem) implements Verdict<T> {}

    static <T> Verdict<T> go(T value) {
        return new Go<>(value);
    }

    static <T> Verdict<T> waitFor(Reason reason, String message) {
        return new Wait<>(new Problem(reason, message));
    }

    static <T> Verdict<T> refuse(Reason reason, String message) {
        return new Refuse<>(new Problem(reason, message));
    }

    /** Goes ahead with the value unless there is an objection. */
    static <T> Verdict<T> unless(Optional<Problem> objection, T value) {
        return objection.<Verdict<T>>map(Refuse::new).orElseGet(() -> go(value));
    }

    /**
     * Gives all the values, or else the first refusal, or else the first wait. A refusal comes first, since no wait
     * could overcome it.
     */
    static <T> Verdict<List<T>> all(List<Verdict<T>> verdicts) {
        List<T> values = new ArrayList<>();
        Verdict<List<T>> firstWait = null;
        for (Verdict<T> verdict : verdicts) {
            if (verdict instanceof Go<T> go) {
                values.add(go.value());
            } else if (verdict instanceof Refuse<T> refusal) {
                return new Refuse<>(refusal.problem());
            } else if (firstWait == null) {
                firstWait = verdict.map(List::of);
            }
        }
        return firstWait == null ? go(List.copyOf(values)) : firstWait;
    }

    default <R> R match(Function<T, R> onGo, Function<Problem, R> onWait, Function<Problem, R> onRefuse) {
        if (this instanceof Go<T> go) {
            return onGo.apply(go.value());
        }
        return this instanceof Wait<T> wait
                ? onWait.apply(wait.problem())
                : onRefuse.apply(((Refuse<T>) this).problem());
    }

    default <U> Verdict<U> then(Function<T, Verdict<U>> next) {
        return match(next, Wait::new, Refuse::new);
    }

    default <U> Verdict<U> map(Function<T, U> change) {
        return then(value -> go(change.apply(value)));
    }

    /** Turns going ahead into a refusal if the check objects to the value. */
    default Verdict<T> check(Function<T, Optional<Problem>> objection) {
        return then(value -> unless(objection.apply(value), value));
    }

    /** The problem of a wait or a refusal. It is empty if the work goes ahead. */
    default Optional<Problem> obstacle() {
        return match(value -> Optional.empty(), Optional::of, Optional::of);
    }
}
