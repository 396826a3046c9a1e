package dev.rekindle.ops.plan;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.kube.Kind;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Optional;

/** Something that has replicas, as it was just read. Its parts are a Cluster's components, or the StatefulSet itself. */
public sealed interface Workload permits ClusterWorkload, StatefulSetWorkload {

    Kind<?> kind();

    HasMetadata object();

    /** What the scaling would add. */
    Verdict<Growth> grow(OpsSpec.HorizontalScaling scaling);

    /** Identifies a part's set of instances, so that anybody else's scaling shows. */
    String shape(String part);

    boolean hasInstance(String part, String name);

    /** What would keep a part's new replicas from using their restored data. */
    Optional<String> caveat(String part);

    /** Whether a scale-out may begin. */
    Verdict<Workload> receptive(boolean force);

    /** Why replicas must not be changed just now. */
    Optional<Problem> busy();
}
