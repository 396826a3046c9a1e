package dev.rekindle.api.ops;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;

/** Adds replicas to a workload, creates a Cluster, or rolls a StatefulSet back, on the data of a Backup. */
@Group("rekindle.dev")
@Version("v1alpha1")
@ShortNames("rkops")
@Categories("rekindle")
@AdditionalPrinterColumn(name = "Type", jsonPath = ".spec.type")
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Reason", jsonPath = ".status.conditions[?(@.type==\"Ready\")].reason")
@AdditionalPrinterColumn(name = "Progress", jsonPath = ".status.progress")
@AdditionalPrinterColumn(name = "Cluster", jsonPath = ".spec.clusterName", priority = 1)
@AdditionalPrinterColumn(name = "StatefulSet", jsonPath = ".spec.statefulSetName", priority = 1)
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class OpsRequest extends CustomResource<OpsSpec, OpsStatus> implements Namespaced {
    /** The status, which is empty until the first pass writes one. */
    public OpsStatus status() {
        return requireNonNullElse(getStatus(), OpsStatusBuilder.builder().build());
    }

    public String uid() {
        return getMetadata().getUid();
    }
}
