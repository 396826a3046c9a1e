package dev.rekindle.kube.model.internal;

import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Recognises a {@code DP_DB_PORT} of 0, which a script gets, as in KubeBlocks, when the target Pod declares no port.
 * That is no reason to refuse, since some clients take 0 for their default port.
 */
public final class DatabasePort {
    public static final String VARIABLE = "DP_DB_PORT";

    private DatabasePort() {}

    public static boolean isUnknown(EnvVar variable) {
        return VARIABLE.equals(variable.getName()) && "0".equals(variable.getValue());
    }

    /** The warning for a Job whose script reads the port, if the port is unknown. */
    public static Optional<String> warning(Job job) {
        PodSpec pod = job.getSpec().getTemplate().getSpec();
        return Stream.concat(pod.getInitContainers().stream(), pod.getContainers().stream())
                .filter(container -> readsPort(container) && getsUnknownPort(container))
                .findFirst()
                .map(container ->
                        "The script of Job %s reads DP_DB_PORT, which is 0 because the target Pod's first container declares no port. If the script cannot connect, declare the port there, or set DP_DB_PORT in the backup method's env or the Restore's env."
                                .formatted(Meta.name(job)));
    }

    private static boolean readsPort(Container container) {
        return Stream.concat(container.getCommand().stream(), container.getArgs().stream())
                .anyMatch(word -> word.contains(VARIABLE));
    }

    /** Of several variables with one name, the kubelet keeps the last. */
    private static boolean getsUnknownPort(Container container) {
        return container.getEnv().stream()
                .filter(variable -> VARIABLE.equals(variable.getName()))
                .reduce((earlier, later) -> later)
                .filter(DatabasePort::isUnknown)
                .isPresent();
    }
}
