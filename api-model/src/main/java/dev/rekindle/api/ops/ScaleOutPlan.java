package dev.rekindle.api.ops;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The instances that a request will add. It is written before the first Restore exists. A Cluster to be has no UID yet. */
public record ScaleOutPlan(String workloadUid, List<Part> parts, List<String> warnings) {

    /**
     * One component, or the StatefulSet.
     *
     * @param shapeBefore identifies the set of instances that the plan was made for
     * @param shapeAfter identifies the set once replicas have risen
     */
    public record Part(
            String name,
            int fromReplicas,
            int toReplicas,
            String shapeBefore,
            String shapeAfter,
            String backupUid,
            List<NewInstance> instances) {}

    /**
     * A replica to be.
     *
     * @param claims the claim for each volume that the Backup holds, by the volume's name
     * @param restoreName empty where a logical Backup fills no claim
     * @param restoreUid recorded once the Restore exists, so that one that vanishes is not made again
     */
    public record NewInstance(
            String name,
            int ordinal,
            Map<String, String> claims,
            String restoreName,
            @Nullable String restoreUid) {}

    public List<NewInstance> allInstances() {
        return parts.stream().flatMap(part -> part.instances().stream()).toList();
    }

    public List<String> allClaims() {
        return allInstances().stream()
                .flatMap(instance -> instance.claims().values().stream().sorted())
                .toList();
    }

    /** The same plan, with the UID of each Restore, by its name. */
    public ScaleOutPlan withRestores(Map<String, String> uids) {
        return new ScaleOutPlan(
                workloadUid,
                parts.stream()
                        .map(part -> new Part(
                                part.name(),
                                part.fromReplicas(),
                                part.toReplicas(),
                                part.shapeBefore(),
                                part.shapeAfter(),
                                part.backupUid(),
                                part.instances().stream()
                                        .map(one -> new NewInstance(
                                                one.name(),
                                                one.ordinal(),
                                                one.claims(),
                                                one.restoreName(),
                                                uids.getOrDefault(one.restoreName(), one.restoreUid())))
                                        .toList()))
                        .toList(),
                warnings);
    }
}
