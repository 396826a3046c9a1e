package dev.rekindle.kube.control;

import static dev.rekindle.kube.Async.just;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Masking;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.ProgressLine;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Secret;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Reads the last lines of a Pod's log, with every credential masked. If the credentials cannot be looked up, the log is
 * withheld. The result is a sentence for a status, and reading it never fails.
 *
 * @param shown the variables whose values people may see
 * @param execTarget the Pod in which an exec Job's command ran, whose variables the command could print too
 */
record MaskedLog(Pass pass, Pod pod, Set<String> shown, Optional<Pod> execTarget) {
    static final String HEADING = "Last log lines:\n";

    private static final int TAIL_LINES = 10;
    private static final int TAIL_CHARS = 1024;
    private static final int READ_BYTES = 64 * 1024;

    Uni<String> tail(String container) {
        return masked(pass.api().logTail(ObjectKey.of(pod), container, TAIL_LINES, READ_BYTES));
    }

    /** Reads the log of the container's run before its last restart. */
    Uni<String> previousTail(String container) {
        return masked(pass.api().previousLogTail(ObjectKey.of(pod), container, TAIL_LINES, READ_BYTES));
    }

    private Uni<String> masked(Uni<String> log) {
        // The variables of a target Pod that is gone cannot be looked up, and so cannot be masked.
        if (execTarget.isEmpty() && Meta.hasLabel(pod, Labels.JOB_ROLE, PlanStep.Action.PostReadyExec.name())) {
            return just(withheld());
        }
        return Uni.combine()
                .all()
                .unis(
                        readAll(Kind.SECRET, Masking::secretNames),
                        readAll(Kind.CONFIG_MAP, Masking::configMapNames),
                        log)
                .with(this::mask)
                .onFailure()
                .recoverWithItem(withheld());
    }

    private <T extends HasMetadata> Uni<Map<String, T>> readAll(Kind<T> kind, Function<PodSpec, Stream<String>> names) {
        return Async.found(
                specs().stream().flatMap(names),
                name -> pass.api().get(kind, ObjectKey.of(pod).sibling(name)));
    }

    private String mask(Map<String, Secret> secrets, Map<String, ConfigMap> configMaps, String log) {
        if (!specs().stream().flatMap(Masking::secretNames).allMatch(secrets::containsKey)) {
            return withheld();
        }
        // A line that the byte limit has cut off could end in half a credential, which no mask would match.
        String wholeLines = log.getBytes(UTF_8).length < READ_BYTES ? log : log.substring(0, log.lastIndexOf('\n') + 1);
        String masked = Masking.of(specs(), shown, secrets.values(), configMaps.values())
                .apply(ProgressLine.removeFrom(wholeLines))
                .strip();
        return masked.isEmpty() ? "Its log is empty, or one overlong line." : HEADING + Text.tail(masked, TAIL_CHARS);
    }

    private List<PodSpec> specs() {
        return Stream.concat(Stream.of(pod), execTarget.stream())
                .map(Pod::getSpec)
                .toList();
    }

    private String withheld() {
        return "Its log could not be read and masked; try: kubectl logs -n %s %s"
                .formatted(pass.namespace(), Meta.name(pod));
    }
}
