package dev.rekindle.api.dataprotection;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** When the methods of one BackupPolicy run. */
@Group("dataprotection.kubeblocks.io")
@Version("v1alpha1")
@AdditionalPrinterColumn(name = "Status", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Policy", jsonPath = ".spec.backupPolicyName")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class BackupSchedule extends CustomResource<BackupSchedule.Spec, BackupSchedule.State>
        implements Namespaced {

    public record Spec(
            @JsonPropertyDescription("The BackupPolicy, in the same namespace.") @Required
            String backupPolicyName,

            @JsonPropertyDescription("How late a missed run may still start. Unset: however late.")
            @Min(0)
            @Max(1440)
            @Nullable
            Long startingDeadlineMinutes,

            @JsonPropertyDescription("The schedule's entries.") @Required @Size(min = 1, max = 64)
            List<Entry> schedules) {}

    public record Entry(
            @JsonPropertyDescription(
                    "The entry's name, which must be unique in the schedule. Unset: the name of its backupMethod.")
            @Nullable
            String name,

            @JsonPropertyDescription("Whether the entry runs. Unset: false.") @Nullable
            Boolean enabled,

            @JsonPropertyDescription("The name of one of the policy's backupMethods.") @Required
            String backupMethod,

            @JsonPropertyDescription(
                    "As a CronJob's schedule. It is in UTC, unless it starts with CRON_TZ= and a time zone. For a Continuous method, it sets the pause between uploads.")
            @Required
            String cronExpression,

            @JsonPropertyDescription(
                    "How long each Backup is kept. For a Continuous method, how far back you can restore.")
            @Default("7d")
            @Nullable
            String retentionPeriod,

            @JsonPropertyDescription("Values for the ActionSet's parameters.")
            List<Parameter> parameters) {

        public String nameOrMethod() {
            return name == null || name.isEmpty() ? backupMethod : name;
        }

        public boolean on() {
            return Boolean.TRUE.equals(enabled);
        }
    }

    public record State(
            @JsonPropertyDescription("Available, or Failed while an enabled entry has a problem. Runs go on meanwhile.")
            @Nullable
            String phase,

            @JsonPropertyDescription("Why the schedule is Failed.") @Nullable
            String failureReason,

            @JsonPropertyDescription("The metadata.generation that this status describes.") @Nullable
            Long observedGeneration,

            @JsonPropertyDescription("The state of each entry, by its name.")
            Map<String, EntryState> schedules) {}

    public record EntryState(
            @JsonPropertyDescription("Available or Failed.") @Nullable
            String phase,

            @JsonPropertyDescription("The entry's problem.") @Nullable
            String failureReason,

            @JsonPropertyDescription("When the last run was due.") @Nullable
            Instant lastScheduleTime,

            @JsonPropertyDescription("When the entry's newest Completed Backup ended.") @Nullable
            Instant lastSuccessfulTime) {}

    public State status() {
        return requireNonNullElse(getStatus(), new State(null, null, null, Map.of()));
    }
}
