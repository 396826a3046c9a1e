package dev.rekindle.api.drill;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.restore.BackupSource;
import dev.rekindle.api.restore.RestoreSpec;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.Objects;

/** Restores a database's backups into throw-away claims, checks the result, and records how long that took. */
@Group("rekindle.dev")
@Version("v1alpha1")
@ShortNames("rkdrill")
@Categories("rekindle")
@AdditionalPrinterColumn(name = "Result", jsonPath = ".status.runs[0].result")
@AdditionalPrinterColumn(name = "Reason", jsonPath = ".status.conditions[?(@.type==\"Ready\")].reason")
@AdditionalPrinterColumn(
        name = "Recovery seconds",
        jsonPath = ".status.lastProof.recoverySeconds",
        type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(
        name = "Last proof",
        jsonPath = ".status.lastProof.completionTime",
        type = AdditionalPrinterColumn.Type.DATE)
@AdditionalPrinterColumn(name = "Next run", jsonPath = ".status.nextRunTime")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class RestoreDrill extends CustomResource<DrillSpec, DrillStatus> implements Namespaced {
    /** The status, which is empty until the first pass writes one. */
    public DrillStatus status() {
        return Objects.requireNonNullElseGet(
                getStatus(), () -> DrillStatusBuilder.builder().build());
    }

    public String namespace() {
        return getMetadata().getNamespace();
    }

    /** What the spec asks to prove: a kind, a namespace and a name, such as "BackupPolicy shop/orders". */
    public String subject() {
        BackupSource.Reference backup = getSpec().backup();
        if (backup == null) {
            return "Cluster "
                    + new ObjectKey(
                            namespace(), requireNonNull(getSpec().cluster()).name());
        }
        RestoreSpec.BackupRef reference = reference();
        return reference.policy().map(policy -> "BackupPolicy " + policy).orElseGet(() -> "Backup " + reference.key());
    }

    /** The Backup or the policy, in the form that a Restore has. The drill must name one. */
    public RestoreSpec.BackupRef reference() {
        BackupSource.Reference backup = requireNonNull(getSpec().backup());
        return new RestoreSpec.BackupRef(
                backup.name(),
                requireNonNullElse(backup.namespace(), namespace()),
                backup.sourceTargetName(),
                backup.policyName(),
                backup.method(),
                backup.databaseId());
    }
}
