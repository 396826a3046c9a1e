package dev.rekindle.api.ops;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.restore.RestoreSpec;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a StatefulSet is rolled back to. Only {@code holdBeforeSwitch} can change. */
@ValidationRule(value = "has(self.fromBackup) != has(self.undo)", message = "needs exactly one of fromBackup and undo")
@ValidationRule(
        value =
                "has(self.undo) == has(oldSelf.undo) && has(self.keepClaims) == has(oldSelf.keepClaims) && has(self.primaryOrdinal) == has(oldSelf.primaryOrdinal) && has(self.allowOtherDatabase) == has(oldSelf.allowOtherDatabase)",
        message = "only holdBeforeSwitch can be added or removed")
public record RollbackSpec(
        @JsonPropertyDescription(
                "The Backup, or the policy and the moment, to go back to. Give exactly one of fromBackup and undo.")
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        OpsSpec.@Nullable FromBackup fromBackup,

        @JsonPropertyDescription(
                "The name of an earlier Rollback, whose set-aside volumes are swapped back in. That request need not exist any more.")
        @Size(min = 1, max = 253)
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        @Nullable
        String undo,

        @JsonPropertyDescription(
                "Waits once the new volumes are staged, so that they can be inspected. Set it to false to go on. Changes to the staged volumes go live with them.")
        @Nullable
        Boolean holdBeforeSwitch,

        @JsonPropertyDescription(
                "The claim templates, and the Pod's other volumes with a claim, that the Backup does not cover and that may stay as they are.")
        @Size(max = 64)
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        List<String> keepClaims,

        @JsonPropertyDescription("Accepts a Backup that was taken of another database than this StatefulSet's.")
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        @Nullable
        Boolean allowOtherDatabase,

        @JsonPropertyDescription(
                "The ordinal of the Pod that becomes the primary, where the ActionSet knows roles. Unset: the Pod that the Continuous Backup was archived from, or else the first Pod.")
        @Min(0)
        @Max(Integer.MAX_VALUE)
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        @Nullable
        Integer primaryOrdinal) {}
