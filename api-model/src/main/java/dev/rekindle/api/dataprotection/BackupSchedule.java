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
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class BackupSchedule extends CustomResource<BackupSchedule.Spec, BackupSchedule.State>
        implements Namespaced {

    public record Spec(
            @Required String backupPolicyName,

            @JsonPropertyDescription("How late a missed run may still start. Unset: however late.")
            @Min(0)
            @Max(1440)
            @Nullable
            Long startingDeadlineMinutes,

            @Required @Size(min = 1, max = 64) List<Entry> schedules) {}

    public record Entry(
            @Nullable String name,

            @JsonPropertyDescription("Unset: false.") @Nullable
            Boolean enabled,

            @Required String backupMethod,

            @JsonPropertyDescription("As in a CronJob. In UTC, unless it starts with CRON_TZ= and a time zone.")
            @Required
            String cronExpression,

            @Default("7d") @Nullable String retentionPeriod,
            List<Parameter> parameters) {

        public String nameOrMethod() {
            return name == null || name.isEmpty() ? backupMethod : name;
        }

        public boolean on() {
            return Boolean.TRUE.equals(enabled);
        }
    }

    public record State(
            @Nullable String phase,
            @Nullable String failureReason,
            @Nullable Long observedGeneration,
            Map<String, EntryState> schedules) {}

    public record EntryState(
            @Nullable String phase,
            @Nullable String failureReason,
            @Nullable Instant lastScheduleTime,
            @Nullable Instant lastSuccessfulTime) {}

    public State status() {
        return requireNonNullElse(getStatus(), new State(null, null, null, Map.of()));
    }
}
