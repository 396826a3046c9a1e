package dev.rekindle.kube.model;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Turns an ActionSet's exec step into the command of a Job that runs kubectl. */
public final class Execs {
    private Execs() {}

    /** The {@code kubectl exec} command. Inside the target Pod, the wrapper comes before the step's own command. */
    public static Verdict<List<String>> command(ActionSet.ExecStep step, Pod target, List<String> wrapper) {
        List<String> containers = target.getSpec().getContainers().stream()
                .map(Container::getName)
                .toList();
        String container = Optional.ofNullable(step.container())
                .filter(name -> !name.isEmpty())
                .orElse(containers.get(0));
        if (!containers.contains(container)) {
            return refuse(
                    Reason.InvalidSpec,
                    "The exec step runs in container %s, but Pod %s has only: %s. Check the podSelector."
                            .formatted(container, Meta.name(target), Text.list(containers)));
        }
        List<String> kubectl = List.of(
                "kubectl",
                "exec",
                "--namespace",
                target.getMetadata().getNamespace(),
                Meta.name(target),
                "--container",
                container,
                "--");
        return go(Stream.of(kubectl, wrapper, step.command())
                .flatMap(List::stream)
                .toList());
    }

    /** The step's timeout in seconds, or empty if it has none. */
    public static Optional<Long> deadline(ActionSet.ExecStep step) {
        return Optional.ofNullable(step.timeout())
                .flatMap(GoDuration::parse)
                .filter(timeout -> !timeout.isZero())
                .map(timeout -> Math.min(timeout.toSeconds(), Integer.MAX_VALUE));
    }
}
