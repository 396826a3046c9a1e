package dev.rekindle.dp.backup.plan;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Selectors;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** What is wrong with an ActionSet or a BackupPolicy by itself. */
public final class Validation {
    private Validation() {}

    public static Optional<String> of(ActionSet actionSet) {
        ActionSet.Spec spec = actionSet.getSpec();
        ActionSet.BackupSteps backup = actionSet.backupSteps();
        JsonNode declared = Optional.ofNullable(spec.parametersSchema())
                .map(ActionSet.ParametersSchema::openAPIV3Schema)
                .orElse(MissingNode.getInstance())
                .path("properties");
        List<ActionSet.Step> steps = Stream.of(
                        backup.preBackup(),
                        backup.postBackup(),
                        actionSet.restoreSteps().postReady())
                .flatMap(List::stream)
                .toList();
        return Stream.of(
                        Stream.of(requireNonNullElse(spec.backupType(), "Full"))
                                .filter(type -> BackupType.named(type).isEmpty())
                                .map(type -> "backupType is %s. Use one of %s."
                                        .formatted(type, List.of(BackupType.values()))),
                        Stream.concat(
                                        backup.withParameters().stream(),
                                        actionSet.restoreSteps().withParameters().stream())
                                .filter(name -> !declared.has(name))
                                .map(name -> "withParameters names " + name
                                        + ", which parametersSchema lacks. Declare it there."),
                        steps.stream()
                                .filter(step -> (step.job() == null) == (step.exec() == null))
                                .map(step -> "A step must hold exactly one of job and exec."),
                        steps.stream()
                                .map(ActionSet.Step::exec)
                                .filter(Objects::nonNull)
                                .map(ActionSet.ExecStep::timeout)
                                .filter(timeout -> timeout != null
                                        && GoDuration.parse(timeout).isEmpty())
                                .map(timeout ->
                                        "The timeout " + timeout + " is no duration. Write it like 90s or 1h30m."))
                .flatMap(faults -> faults)
                .findFirst();
    }

    public static Optional<String> of(BackupPolicy policy) {
        return of(policy, any -> true);
    }

    /** The fault of one method stops no Backup of another. */
    static Optional<String> of(BackupPolicy policy, Predicate<BackupMethod> used) {
        BackupPolicy.Spec spec = policy.getSpec();
        if (spec.target() != null && !spec.targets().isEmpty()) {
            return Optional.of("It has both target and targets. Keep one.");
        }
        if (Stream.of(requireNonNullElse(spec.pathPrefix(), "").split("/", -1))
                .anyMatch(part -> part.equals("..") || part.equals("."))) {
            return Optional.of("Its pathPrefix must not contain . or .. as a folder.");
        }
        if (Boolean.TRUE.equals(spec.useKopia())) {
            return Optional.of("useKopia needs KubeBlocks. Remove it.");
        }
        if (!Set.of("", "retainLatestBackup").contains(requireNonNullElse(spec.retentionPolicy(), ""))) {
            return Optional.of("retentionPolicy must be retainLatestBackup or unset.");
        }
        if (spec.backupMethods().stream().map(BackupMethod::name).distinct().count()
                < spec.backupMethods().size()) {
            return Optional.of("Two of its backupMethods have the same name.");
        }
        return spec.backupMethods().stream()
                .filter(used)
                .flatMap(method -> ofTargets(policy, method).stream().map(fault -> "Method " + method.name() + fault))
                .findFirst();
    }

    private static Optional<String> ofTargets(BackupPolicy policy, BackupMethod method) {
        List<BackupTarget> targets = policy.targetsOf(method);
        if (targets.isEmpty()
                || targets.stream()
                        .anyMatch(target -> target.podSelector() == null
                                || Selectors.isEmpty(target.podSelector().labelSelector()))) {
            return Optional.of(" needs a target or targets, each with a podSelector that has labels.");
        }
        List<String> names = targets.stream().map(BackupTarget::nameOrEmpty).toList();
        return Set.copyOf(names).size() < names.size()
                        || names.stream()
                                .anyMatch(name ->
                                        !(policy.hasSingularTarget(method) && name.isEmpty()) && !Names.isValid(name))
                ? Optional.of(
                        " has targets that each need a name of their own, of lower-case letters, digits and dashes.")
                : Optional.empty();
    }
}
