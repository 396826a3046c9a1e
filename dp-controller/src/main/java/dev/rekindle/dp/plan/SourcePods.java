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

/** Chooses the source Pod whose copy a Job reads, when a Backup holds one copy for each Pod. */
public final class SourcePods {
    private static final String REMEDY =
            "Name the Pod whose copy you want: sourcePodName in a scale-out, or dataRestorePolicy OneToMany with sourceOfOneToMany.targetPodName in a Restore.";

    private SourcePods() {}

    /** The instance template and ordinal of a Pod in its workload. The default instance template has the empty name. */
    record Position(String template, long ordinal) {
        /** Returns what follows the workload's name in the Pod's name. */
        String nameSuffix() {
            return (template.isEmpty() ? "" : "-" + template) + "-" + ordinal;
        }

        @Override
        public String toString() {
            return "ordinal " + ordinal + (template.isEmpty() ? "" : " of instance template " + template);
        }
    }

    /**
     * Returns the source Pods that the policy allows, sorted by name. The list is empty if the source target has a
     * single copy for all its Pods.
     */
    static Verdict<List<String>> allowed(Backup backup, BackupTarget target, @Nullable SourcePodPolicy policy) {
        if (!target.holdsCopyPerPod()) {
            return go(List.of());
        }
        List<String> sourcePods =
                target.selectedTargetPods().stream().distinct().sorted().toList();
        if (sourcePods.isEmpty()) {
            return refuse(
                    Reason.BackupUnusable,
                    "Backup %s holds one copy for each Pod, but lists no selectedTargetPods. Choose another Backup."
                            .formatted(backup.name()));
        }
        if (policy == null) {
            return refuse(
                    Reason.SourcePodUnresolved,
                    "Backup %s holds one copy for each of the Pods %s. Set requiredPolicyForAllPodSelection to say which goes where."
                            .formatted(backup.name(), Text.list(sourcePods)));
        }
        if (policy.dataRestorePolicy() != SourcePodPolicy.Mapping.OneToMany) {
            return go(sourcePods);
        }
        String named = named(policy).orElse("");
        return sourcePods.contains(named)
                ? go(List.of(named))
                : refuse(
                        Reason.SourcePodUnresolved,
                        "Backup %s holds no copy of Pod \"%s\". Name one of: %s."
                                .formatted(backup.name(), named, Text.list(sourcePods)));
    }

    /** Returns the source Pod that a OneToMany policy names. */
    static Optional<String> named(@Nullable SourcePodPolicy policy) {
        return Optional.ofNullable(policy)
                .filter(given -> given.dataRestorePolicy() == SourcePodPolicy.Mapping.OneToMany)
                .map(SourcePodPolicy::sourceOfOneToMany)
                .map(SourcePodPolicy.Source::targetPodName);
    }

    /** Chooses the source Pod for a target Pod, among the source Pods that the plan pinned for the postReady step. */
    public static Verdict<String> forPod(Pod pod, PlanStep step, Backup backup, @Nullable SourcePodPolicy policy) {
        BackupTarget target = backup.status().allTargets().stream()
                .filter(candidate -> candidate.nameOrEmpty().equals(step.targetName()))
                .findFirst()
                .orElseGet(() -> BackupTargetBuilder.builder().build());
        Optional<Position> position =
                positionOf(Meta.name(pod), Names.workload(pod.getMetadata().getLabels()));
        return choose(step.sourcePods(), policy, position, backup, target);
    }

    /**
     * Chooses the source Pod that has the destination's instance template and ordinal, unless the policy names a Pod.
     * The index in the Backup's list of Pods is never used, because that list is unordered and can have gaps.
     */
    static Verdict<String> choose(
            List<String> allowed,
            @Nullable SourcePodPolicy policy,
            Optional<Position> destination,
            Backup backup,
            BackupTarget target) {
        if (named(policy).isPresent() || (destination.isEmpty() && allowed.size() == 1)) {
            return go(allowed.get(0));
        }
        Optional<String> workload = Optional.ofNullable(target.podSelector())
                .flatMap(selector -> Names.workload(selector.matchLabels()))
                .or(() -> Names.workload(backup.getMetadata().getLabels()));
        List<String> matches = allowed.stream()
                .filter(pod -> destination.isPresent() && isAt(pod, workload, destination.get()))
                .toList();
        if (matches.size() == 1) {
            return go(matches.get(0));
        }
        String wanted =
                destination.map(Position::toString).orElse("the destination's ordinal, which its name does not give");
        return refuse(
                Reason.SourcePodUnresolved,
                "OneToOne needs exactly one source Pod with %s, and Backup %s has %d among %s. %s"
                        .formatted(wanted, backup.name(), matches.size(), Text.list(allowed), REMEDY));
    }

    private static boolean isAt(String pod, Optional<String> workload, Position position) {
        if (workload.filter(name -> pod.startsWith(name + "-")).isPresent()) {
            return positionOf(pod, workload).filter(position::equals).isPresent();
        }
        // Without the workload's name, it is unknown where in the Pod's name the instance template begins.
        return pod.endsWith(position.nameSuffix());
    }

    private static Optional<Position> positionOf(String pod, Optional<String> workload) {
        return Names.ordinal(pod).map(ordinal -> new Position(templateOf(pod, workload), ordinal));
    }

    private static String templateOf(String pod, Optional<String> workload) {
        String withoutOrdinal = pod.substring(0, pod.lastIndexOf('-'));
        return workload.filter(name -> withoutOrdinal.startsWith(name + "-"))
                .map(name -> withoutOrdinal.substring(name.length() + 1))
                .orElse("");
    }
}
