package dev.rekindle.dp.plan.internal;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.ScriptResult;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Reads the result that a restore script leaves as its container's termination message. */
public final class ScriptResults {
    /** The text reaches the status and other Jobs' variables, so it is one short line without a dollar sign. */
    private static final Pattern PLAIN = Pattern.compile("[\\w ,.:;/()'+=-]{1,256}");

    private ScriptResults() {}

    /** Whether the Job is expected to recover the database. No other Job's Pod is read. */
    public static boolean isExpected(RestorePlan plan, RestoreAction action) {
        boolean replays = plan.backups().stream().anyMatch(pin -> pin.type() == BackupType.Continuous);
        return (replays || plan.promotion() != null)
                && plan.lastPrepareDataStep()
                        .filter(step -> step.name().equals(action.name()))
                        .isPresent();
    }

    /** Whether other Jobs cannot run without this Job's result. */
    public static boolean isNeeded(RestorePlan plan, RestoreAction action) {
        return plan.jobsPerStep() > 1
                && plan.promotion() != null
                && plan.promotion().job() == action.index();
    }

    /** A message that is no such result is ignored, and so is a field of the wrong form. */
    public static Optional<ScriptResult> parse(String job, String message) {
        try {
            JsonNode json = Json.MAPPER.readTree(message);
            JsonNode timeline = json.path("timeline");
            ScriptResult result = new ScriptResult(
                    job,
                    plain(json.path("stopped")),
                    timeline.isInt() ? timeline.asLong() : null,
                    plain(json.path("forStandbys")));
            return Optional.of(result).filter(any -> !result.equals(new ScriptResult(job, null, null, null)));
        } catch (JacksonException notJson) {
            return Optional.empty();
        }
    }

    private static @Nullable String plain(JsonNode field) {
        return field.isString() && PLAIN.matcher(field.asString()).matches() ? field.asString() : null;
    }

    /** A sentence with a space in front, or nothing if the script did not say where it stopped. */
    public static String describe(ScriptResult result) {
        return (result.stopped() == null ? "" : " Recovery stopped %s.".formatted(result.stopped()))
                + (result.timeline() == null ? "" : " The new timeline is %d.".formatted(result.timeline()));
    }
}
