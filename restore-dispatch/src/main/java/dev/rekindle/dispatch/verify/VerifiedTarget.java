package dev.rekindle.dispatch.verify;

import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.Variables;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A target Pod, with its topology and service version. Both come from objects that the author of a Restore does not
 * write, and both are empty for a Pod that KubeBlocks does not manage.
 *
 * @param serviceVersion the version that the Pod is expected to run, which is not always the version that it runs
 * @param checked the kind, name and UID of each object that was checked
 */
public record VerifiedTarget(
        Pod pod,
        String topology,
        String serviceVersion,
        RestoreAction.@Nullable TargetCluster cluster,
        List<String> checked) {

    public List<EnvVar> variables() {
        return List.of(
                Environment.literal(Variables.TOPOLOGY, topology),
                Environment.literal(Variables.SERVICE_VERSION, serviceVersion));
    }
}
