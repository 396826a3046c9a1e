package dev.rekindle.dispatch.verify;

import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.Variables;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A Pod, and what is known about it from objects that no caller of a Restore writes. Outside KubeBlocks both facts are empty.
 *
 * @param serviceVersion the version that the Pod is expected to run, which is not always the one that it does
 * @param checked the objects that vouch for the facts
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
