package dev.rekindle.api.restore;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;

/** Restores a Backup into claims, into running Pods, or both. */
@Group("rekindle.dev")
@Version("v1alpha1")
@ShortNames("rkrestore")
@Categories("rekindle")
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Reason", jsonPath = ".status.conditions[?(@.type==\"Ready\")].reason")
@AdditionalPrinterColumn(name = "Backup", jsonPath = ".spec.backup.name")
@AdditionalPrinterColumn(name = "Policy", jsonPath = ".spec.backup.policyName")
@AdditionalPrinterColumn(name = "From", jsonPath = ".spec.backup.namespace")
@AdditionalPrinterColumn(name = "Target", jsonPath = ".status.plan.selectedTarget")
@AdditionalPrinterColumn(name = "Chosen", jsonPath = ".status.plan.choice.backupName", priority = 1)
@AdditionalPrinterColumn(name = "Until", jsonPath = ".status.plan.choice.restoreTime", priority = 1)
@AdditionalPrinterColumn(name = "Duration", jsonPath = ".status.duration")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class Restore extends CustomResource<RestoreSpec, RestoreStatus> implements Namespaced {
    /** The status, which is empty until the first pass writes one. */
    public RestoreStatus status() {
        return requireNonNullElse(getStatus(), RestoreStatusBuilder.builder().build());
    }

    public String uid() {
        return getMetadata().getUid();
    }

    public String namespace() {
        return getMetadata().getNamespace();
    }
}
