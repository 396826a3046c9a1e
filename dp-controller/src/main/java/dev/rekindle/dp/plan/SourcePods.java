package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.dataprotection.BackupTargetBuilder;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.SourcePodPolicy;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Whose copy a Job reads, where a Backup holds one for each Pod. */
public final class SourcePods {
    private static final String REMEDY =
            "Name the Pod whose copy you want: sourcePodName in a scale-out, or dataRestorePolicy OneToMany with sourceOfOneToMany.targetPodName in a Restore.";

    private SourcePods() {}

    /** A Pod's place in its workload. The default instance template is empty. */
    record Seat(String template, long ordinal) {
        @Override
        public String toString() {
            return "ordinal " + ordinal + (template.isEmpty() ? "" : " of instance template " + template);
        }
    }

    /** The copies that the policy allows, in name order; none if the target has one copy for all. */
    static Verdict<List<String>> allowed(Backup backup, BackupTarget target, @Nullable SourcePodPolicy policy) {
        if (!target.holdsCopyPerPod()) {
            return go(List.of());
        }
        List<String> held =
                target.selectedTargetPods().stream().distinct().sorted().toList();
        if (held.isEmpty()) {
            return refuse(
                    Reason.BackupUnusable,
                    "Backup %s holds one copy for each Pod, but lists no selectedTargetPods. Choose another Backup."
                            .formatted(backup.name()));
        }
        if (policy == null) {
            return refuse(
                    Reason.SourcePodUnresolved,
                    "Backup %s holds one copy for each of the Pods %s. Set requiredPolicyForAllPodSelection to say which goes where."
                            .formatted(backup.name(), Text.list(held)));
        }
        if (policy.dataRestorePolicy() != SourcePodPolicy.Mapping.OneToMany) {
            return go(held);
        }
        String named = named(policy).orElse("");
        return held.contains(named)
                ? go(List.of(named))
                : refuse(
                        Reason.SourcePodUnresolved,
                        "Backup %s holds no copy of Pod \"%s\". Name one of: %s."
                                .formatted(backup.name(), named, Text.list(held)));
    }

    static Optional<String> named(@Nullable SourcePodPolicy policy) {
        return Optional.ofNullable(policy)
                .filter(given -> given.dataRestorePolicy() == SourcePodPolicy.Mapping.OneToMany)
                .map(SourcePodPolicy::sourceOfOneToMany)
                .map(SourcePodPolicy.Source::targetPodName);
    }

    /** The copy for a running Pod, among those that a postReady step pinned. */
    public static Verdict<String> forPod(Pod pod, PlanStep step, Backup backup, @Nullable SourcePodPolicy policy) {
        BackupTarget target = backup.status().allTargets().stream()
                .filter(candidate -> candidate.nameOrEmpty().equals(step.targetName()))
                .findFirst()
                .orElseGet(() -> BackupTargetBuilder.builder().build());
        return choose(
                step.sourcePods(),
                policy,
                seat(Meta.name(pod), Names.workload(pod.getMetadata().getLabels())),
                backup,
                target);
    }

    /** Never by position in the list, which is in no order and has gaps. */
    static Verdict<String> choose(
            List<String> allowed,
            @Nullable SourcePodPolicy policy,
            Optional<Seat> destination,
            Backup backup,
            BackupTarget target) {
        if (named(policy).isPresent() || (destination.isEmpty() && allowed.size() == 1)) {
            return go(allowed.get(0));
        }
        Optional<String> workload = Optional.ofNullable(target.podSelector())
                .flatMap(selector -> Names.workload(selector.matchLabels()))
                .or(() -> Names.workload(backup.getMetadata().getLabels()));
        List<String> matches = allowed.stream()
                .filter(pod ->
                        destination.filter(seat -> sitsIn(pod, workload, seat)).isPresent())
                .toList();
        return matches.size() == 1
                ? go(matches.get(0))
                : refuse(
                        Reason.SourcePodUnresolved,
                        "OneToOne needs exactly one source Pod with %s, and Backup %s has %d among %s. %s"
                                .formatted(
                                        destination
                                                .map(Seat::toString)
                                                .orElse("the destination's ordinal, which its name does not give"),
                                        backup.name(),
                                        matches.size(),
                                        Text.list(allowed),
                                        REMEDY));
    }

    private static boolean sitsIn(String pod, Optional<String> workload, Seat seat) {
        if (workload.filter(name -> pod.startsWith(name + "-")).isPresent()) {
            return seat(pod, workload).filter(seat::equals).isPresent();
        }
        // Without the workload's name, nothing tells where that ends and a template's begins.
        return pod.endsWith((seat.template().isEmpty() ? "" : "-" + seat.template()) + "-" + seat.ordinal());
    }

    private static Optional<Seat> seat(String pod, Optional<String> workload) {
        return Names.ordinal(pod).map(ordinal -> {
            String stem = pod.substring(0, pod.lastIndexOf('-'));
            return new Seat(
                    workload.filter(name -> stem.startsWith(name + "-"))
                            .map(name -> stem.substring(name.length() + 1))
                            .orElse(""),
                    ordinal);
        });
    }
}
