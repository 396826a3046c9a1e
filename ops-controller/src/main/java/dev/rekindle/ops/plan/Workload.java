package dev.rekindle.ops.plan;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.kube.Kind;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Optional;

/**
 * A Cluster or StatefulSet that a scale-out adds replicas to, as it was last read. A part of a workload is one
 * component of the Cluster, or the StatefulSet itself.
 */
public sealed interface Workload permits ClusterWorkload, StatefulSetWorkload {

    Kind<?> kind();

    HasMetadata object();

    /** Returns what the scaling would add. */
    Verdict<Growth> grow(OpsSpec.HorizontalScaling scaling);

    /** Returns a fingerprint of a part's set of instances, which changes whenever anyone scales the part. */
    String shape(String part);

    /** Tells whether the part's spec includes the named instance, or may include it. */
    boolean hasInstance(String part, String name);

    /** Returns a warning if something would keep a part's new replicas from using their restored data. */
    Optional<String> caveat(String part);

    /** Decides whether the workload's phase allows a scale-out to begin. */
    Verdict<Workload> receptive(boolean force);

    /** Returns why replicas must not be changed at the moment, such as a running operation of KubeBlocks. */
    Optional<Problem> busy();
}
