package dev.rekindle.api.restore;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.api.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Stores the actions' receipts in little room. The Jobs of one step differ in a few variables, so each receipt after
 * the first holds only the variables that differ. Once a size budget is used up, later receipts are left out and marked
 * {@code envOmitted}.
 */
public final class Receipts {
    static final int BUDGET_BYTES = 128 * 1024;
    private static final int DETAILED_FAILURES = 16;

    private Receipts() {}

    /** The recorded actions followed by the added actions. The added receipts come in full, and are shortened here. */
    public static List<RestoreAction> append(List<RestoreAction> recorded, List<RestoreAction> added) {
        List<RestoreAction> all = new ArrayList<>(recorded);
        int used = recorded.stream().mapToInt(Receipts::size).sum();
        for (RestoreAction given : added) {
            RestoreAction action = all.stream().anyMatch(earlier -> Objects.equals(earlier.cluster(), given.cluster()))
                    ? given.withCluster(null)
                    : given;
            RestoreAction stored = firstOfStep(all, action)
                    .map(first -> difference(first, action))
                    .orElse(action);
            if (used + size(stored) > BUDGET_BYTES) {
                stored = action.withEnv(List.of()).withChecked(List.of()).withEnvOmitted(true);
            }
            used += size(stored);
            all.add(stored);
        }
        return all;
    }

    /** The same actions, with the log tails of all but the first few failures cut off. */
    public static List<RestoreAction> brief(List<RestoreAction> actions) {
        List<RestoreAction> detailed = actions.stream()
                .filter(action -> action.message() != null)
                .limit(DETAILED_FAILURES)
                .toList();
        return actions.stream()
                .map(action -> action.message() == null || detailed.contains(action)
                        ? action
                        : action.withMessage(
                                "Details are kept for the first %d failures only.".formatted(DETAILED_FAILURES)))
                .toList();
    }

    /** The full receipt of one of the recorded actions. */
    public static List<EnvReceipt> of(RestoreAction action, List<RestoreAction> recorded) {
        if (action.envSameAs() == null) {
            return action.env();
        }
        return firstOfStep(recorded, action).stream()
                .flatMap(first -> first.env().stream())
                .map(shared -> action.env().stream()
                        .filter(own -> slot(own).equals(slot(shared)))
                        .findFirst()
                        .orElse(shared))
                .toList();
    }

    private static Optional<RestoreAction> firstOfStep(List<RestoreAction> all, RestoreAction action) {
        return all.stream().filter(other -> other.name().equals(action.name())).findFirst();
    }

    private static RestoreAction difference(RestoreAction first, RestoreAction action) {
        List<String> slots = slots(action);
        if (!slots.equals(slots(first)) || Set.copyOf(slots).size() < slots.size()) {
            return action;
        }
        return action.withEnvSameAs(first.index())
                .withEnv(action.env().stream()
                        .filter(entry -> !first.env().contains(entry))
                        .toList());
    }

    private static List<String> slots(RestoreAction action) {
        return action.env().stream().map(Receipts::slot).toList();
    }

    private static String slot(EnvReceipt entry) {
        return entry.name() + "=" + entry.source();
    }

    private static int size(RestoreAction action) {
        return Json.write(List.of(action.env(), action.checked())).getBytes(UTF_8).length;
    }
}
