package dev.rekindle.kube.model;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** An object's conditions. A transition time changes only with the status, so setting a condition again changes nothing. */
public record Conditions(List<Condition> list, HasMetadata object, Instant now) {
    public static final String READY = "Ready";
    public static final String CLEANED_UP = "CleanedUp";
    private static final int MESSAGE_LENGTH = 4096;

    public static Optional<Condition> find(List<Condition> conditions, String type) {
        return conditions.stream()
                .filter(condition -> condition.getType().equals(type))
                .findFirst();
    }

    public static boolean isMet(List<Condition> conditions, String type) {
        return find(conditions, type)
                .filter(condition -> "True".equals(condition.getStatus()))
                .isPresent();
    }

    /** The problem of a request that has timed out. The message ends with that of its Ready condition, which names the blocker. */
    public static Problem timedOut(String what, long seconds, List<Condition> conditions) {
        String blocker = find(conditions, READY)
                .map(ready -> " Its last status was: " + ready.getMessage())
                .orElse("");
        return Reason.TimedOut.because(
                "The %s did not end within timeoutSeconds (%d).%s".formatted(what, seconds, blocker));
    }

    public Conditions met(String type, String reason, String message) {
        return set(type, "True", reason, message);
    }

    public Conditions unmet(String type, String reason, String message) {
        return set(type, "False", reason, message);
    }

    public Conditions blocked(String type, Problem problem) {
        return unmet(type, problem.reason().name(), problem.message());
    }

    private Conditions set(String type, String status, String reason, String message) {
        Optional<Condition> before = find(list, type);
        String since = before.filter(condition -> condition.getStatus().equals(status))
                .map(Condition::getLastTransitionTime)
                .orElse(now.toString());
        Condition after = new Condition(
                since,
                Text.shorten(Text.printable(message), MESSAGE_LENGTH),
                object.getMetadata().getGeneration(),
                reason,
                status,
                type);
        List<Condition> changed = new ArrayList<>(list);
        before.ifPresentOrElse(old -> changed.set(list.indexOf(old), after), () -> changed.add(after));
        return new Conditions(List.copyOf(changed), object, now);
    }
}
