package dev.rekindle.api.ops;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.restore.ChosenBackup;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The instances that a request will add, or roll back. The plan is written before the first Restore exists. */
public record ScaleOutPlan(
        @JsonPropertyDescription(
                "The UID of the Cluster or StatefulSet. For type Restore, it is empty until the Cluster has been created.")
        String workloadUid,

        @JsonPropertyDescription("One entry for each component, or one entry for the StatefulSet.")
        List<Part> parts,

        @JsonPropertyDescription("What may surprise you about the result. A warning does not stop the request.")
        List<String> warnings,

        @JsonPropertyDescription(
                "If the request names a policy or the time latest: the Backup and the moment that were chosen, for each entry of horizontalScaling, or for restore or rollback.")
        List<ChosenBackup> choices,

        @JsonPropertyDescription("For type Rollback: the volumes that are swapped, and how far that has come.")
        @Nullable
        RollbackPlan rollback) {

    /** The plan of a request that names its Backups and its times. */
    public ScaleOutPlan(String workloadUid, List<Part> parts, List<String> warnings) {
        this(workloadUid, parts, warnings, List.of(), null);
    }

    public ScaleOutPlan withRollback(RollbackPlan changed) {
        return new ScaleOutPlan(workloadUid, parts, warnings, choices, changed);
    }

    /** The same plan with these warnings after its own, each once. */
    public ScaleOutPlan withWarnings(List<String> more) {
        return new ScaleOutPlan(
                workloadUid,
                parts,
                Stream.concat(warnings.stream(), more.stream()).distinct().toList(),
                choices,
                rollback);
    }

    /** One component, or the StatefulSet. */
    public record Part(
            @JsonPropertyDescription("The name of the component or StatefulSet.")
            String name,

            @JsonPropertyDescription("The number of replicas before the request.")
            int fromReplicas,

            @JsonPropertyDescription("The number of replicas after the request.")
            int toReplicas,

            @JsonPropertyDescription("Identifies the set of instances that the plan was made for.")
            String shapeBefore,

            @JsonPropertyDescription("Identifies the set of instances once replicas have risen.")
            String shapeAfter,

            @JsonPropertyDescription("The UID of the Backup that the Restores must read.")
            String backupUid,

            @JsonPropertyDescription("The new instances.") List<NewInstance> instances) {}

    /** A replica that the request will add. */
    public record NewInstance(
            @JsonPropertyDescription("The name that the instance's Pod will have.")
            String name,

            @JsonPropertyDescription("The number at the end of that name.")
            int ordinal,

            @JsonPropertyDescription("The claim for each volume that the Backup holds, by the volume's name.")
            Map<String, String> claims,

            @JsonPropertyDescription(
                    "The Restore that fills the claims. It is empty where a logical Backup fills no claim.")
            String restoreName,

            @JsonPropertyDescription(
                    "Recorded once the Restore exists, so that a deleted Restore is not created again.")
            @Nullable
            String restoreUid) {}

    public List<NewInstance> allInstances() {
        return parts.stream().flatMap(part -> part.instances().stream()).toList();
    }

    public List<String> allClaims() {
        return allInstances().stream()
                .flatMap(instance -> instance.claims().values().stream().sorted())
                .toList();
    }

    /** The same plan with its Restores' UIDs recorded. The map gives each UID by the Restore's name. */
    public ScaleOutPlan withRestores(Map<String, String> uids) {
        return new ScaleOutPlan(
                workloadUid,
                parts.stream().map(part -> withRestores(part, uids)).toList(),
                warnings,
                choices,
                rollback);
    }

    private static Part withRestores(Part part, Map<String, String> uids) {
        List<NewInstance> instances = part.instances().stream()
                .map(instance -> withRestore(instance, uids))
                .toList();
        return new Part(
                part.name(),
                part.fromReplicas(),
                part.toReplicas(),
                part.shapeBefore(),
                part.shapeAfter(),
                part.backupUid(),
                instances);
    }

    private static NewInstance withRestore(NewInstance instance, Map<String, String> uids) {
        String uid = uids.getOrDefault(instance.restoreName(), instance.restoreUid());
        return new NewInstance(instance.name(), instance.ordinal(), instance.claims(), instance.restoreName(), uid);
    }
}
