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

/**
 * Validates an ActionSet or a BackupPolicy, without looking at any other object. Each method returns the first fault as
 * a message.
 */
public final class Validation {
    private Validation() {}

    public static Optional<String> of(ActionSet actionSet) {
        List<ActionSet.Step> steps = Stream.of(
                        actionSet.backupSteps().preBackup(),
                        actionSet.backupSteps().postBackup(),
                        actionSet.restoreSteps().postReady())
                .flatMap(List::stream)
                .toList();
        return checkBackupType(actionSet)
                .or(() -> checkParametersAreDeclared(actionSet))
                .or(() -> checkJobOrExec(steps))
                .or(() -> checkTimeouts(steps));
    }

    public static Optional<String> of(BackupPolicy policy) {
        return of(policy, any -> true);
    }

    /**
     * Validates the policy and only the methods that are used, so that a fault in one method does not stop Backups by
     * another.
     */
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
                .flatMap(method -> checkTargets(policy, method).stream())
                .findFirst();
    }

    private static Optional<String> checkBackupType(ActionSet actionSet) {
        String type = requireNonNullElse(actionSet.getSpec().backupType(), "Full");
        return BackupType.named(type).isPresent()
                ? Optional.empty()
                : Optional.of("backupType is %s. Use one of %s.".formatted(type, List.of(BackupType.values())));
    }

    private static Optional<String> checkParametersAreDeclared(ActionSet actionSet) {
        JsonNode declared = Optional.ofNullable(actionSet.getSpec().parametersSchema())
                .map(ActionSet.ParametersSchema::openAPIV3Schema)
                .orElse(MissingNode.getInstance())
                .path("properties");
        return Stream.concat(
                        actionSet.backupSteps().withParameters().stream(),
                        actionSet.restoreSteps().withParameters().stream())
                .filter(name -> !declared.has(name))
                .findFirst()
                .map(name -> "withParameters names " + name + ", which parametersSchema lacks. Declare it there.");
    }

    private static Optional<String> checkJobOrExec(List<ActionSet.Step> steps) {
        return steps.stream()
                .filter(step -> (step.job() == null) == (step.exec() == null))
                .findFirst()
                .map(step -> "A step must hold exactly one of job and exec.");
    }

    private static Optional<String> checkTimeouts(List<ActionSet.Step> steps) {
        return steps.stream()
                .map(ActionSet.Step::exec)
                .filter(Objects::nonNull)
                .map(ActionSet.ExecStep::timeout)
                .filter(timeout -> timeout != null && GoDuration.parse(timeout).isEmpty())
                .findFirst()
                .map(timeout -> "The timeout " + timeout + " is not a duration. Write it like 90s or 1h30m.");
    }

    private static Optional<String> checkTargets(BackupPolicy policy, BackupMethod method) {
        List<BackupTarget> targets = policy.targetsOf(method);
        if (targets.isEmpty() || targets.stream().anyMatch(Validation::selectsNoLabel)) {
            return Optional.of("Method %s needs a target or targets, each with a podSelector that has labels."
                    .formatted(method.name()));
        }
        List<String> names = targets.stream().map(BackupTarget::nameOrEmpty).toList();
        boolean mayBeUnnamed = policy.hasSingularTarget(method);
        boolean unique = Set.copyOf(names).size() == names.size();
        boolean valid = names.stream().allMatch(name -> Names.isValid(name) || (mayBeUnnamed && name.isEmpty()));
        return unique && valid
                ? Optional.empty()
                : Optional.of(
                        "Method %s has targets that each need a name of their own, of lower-case letters, digits and dashes."
                                .formatted(method.name()));
    }

    private static boolean selectsNoLabel(BackupTarget target) {
        return target.podSelector() == null
                || Selectors.isEmpty(target.podSelector().labelSelector());
    }
}
