package dev.rekindle.dispatch.render;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.ReadyConfig;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.dispatch.verify.VerifiedTarget;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.Environment.Layer;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.PodVariables;
import dev.rekindle.kube.model.Variables;
import dev.rekindle.kube.model.internal.DatabasePort;
import io.fabric8.kubernetes.api.model.EnvVar;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Builds the variables of a restore script, layer on layer in KubeBlocks' order. An instance serves one Job. */
final class JobEnvironment {
    private static final String TARGET_NAMESPACE = "DP_TARGET_NAMESPACE";

    private final Environment environment = new Environment();
    private final StepOrder order;
    private final JobImages images;

    JobEnvironment(StepOrder order, StepOrder.Slot slot, JobImages images) {
        this.order = order;
        this.images = images;
        RestoreSpec spec = order.restore().getSpec();
        List<EnvVar> parameters = spec.parameters().stream()
                .map(parameter -> Environment.literal(parameter.name(), parameter.value()))
                .toList();
        List<EnvVar> ofActionSet = order.sources().actionSet().getSpec().env();
        List<EnvVar> ofMethod =
                requireNonNull(order.sources().backup().status().backupMethod()).env();

        environment.append(Layer.PLAN, PlanVariables.of(order, slot));
        if (overwritesClaim(order, slot)) {
            environment.append(Layer.PLAN, List.of(Environment.literal("REKINDLE_OVERWRITE", "true")));
        }
        environment.append(Layer.PARAMETERS, admit(Layer.PARAMETERS, parameters, Variables::choosesData));
        environment.append(Layer.ACTION_SET, admit(Layer.ACTION_SET, ofActionSet, Variables::isPlanned));
        environment.merge(Layer.METHOD, admit(Layer.METHOD, ofMethod, Variables::isPlanned));
        environment.merge(Layer.RESTORE, admit(Layer.RESTORE, spec.env(), Variables::choosesData));
    }

    /** Whether the Job fills a claim that existed before the Restore. The plan allows that only with overwriteExistingClaims. */
    private static boolean overwritesClaim(StepOrder order, StepOrder.Slot slot) {
        return order.step().kind() == PlanStep.Action.PrepareData
                && Stream.ofNullable(order.restore().status().plan())
                        .flatMap(plan -> plan.claims().stream())
                        .anyMatch(claim -> claim.existingUid() != null && claim.mountedBy(slot.index()));
    }

    Environment withoutTargetPod() {
        addRepositoryAndStripTargetFacts();
        return environment;
    }

    /** Adds the target Pod's own variables, the connection to its database, and the verified facts about it. */
    Verdict<Environment> withTargetPod(VerifiedTarget target, List<Import> imports) {
        return connection(order, target)
                .check(unused -> forbiddenImport(target, imports))
                .map(connection -> addTargetPod(target, connection, imports));
    }

    private Environment addTargetPod(VerifiedTarget target, List<EnvVar> connection, List<Import> imports) {
        environment.merge(Layer.POD, admit(Layer.POD, PodVariables.of(target.pod()), Variables::choosesData));
        environment.merge(Layer.CONNECTION, withoutNeedlessUnknownPort(connection));
        addTargetNamespace(target);
        addRepositoryAndStripTargetFacts();
        environment.prepend(Layer.VERIFIED, target.variables());
        imports.stream()
                .flatMap(source -> source.names().stream())
                .distinct()
                .filter(name -> Variables.isTargetFact(name) || Variables.choosesData(name))
                .forEach(this::hideImport);
        return environment;
    }

    /** A port that an earlier layer has set is better than none. */
    private List<EnvVar> withoutNeedlessUnknownPort(List<EnvVar> connection) {
        return connection.stream()
                .filter(variable -> !DatabasePort.isUnknown(variable) || !environment.has(DatabasePort.VARIABLE))
                .toList();
    }

    /** Without this variable, scripts read the namespace from the API token's folder, which a Job may not have. */
    private void addTargetNamespace(VerifiedTarget target) {
        if (!environment.has(TARGET_NAMESPACE)) {
            String namespace = target.pod().getMetadata().getNamespace();
            environment.append(Layer.CONNECTION, List.of(Environment.literal(TARGET_NAMESPACE, namespace)));
        }
    }

    static Verdict<List<EnvVar>> connection(StepOrder order, VerifiedTarget target) {
        BackupTarget.NamedPort port = order.sources().backup().status().allTargets().stream()
                .filter(source -> source.nameOrEmpty().equals(order.step().targetName()))
                .findFirst()
                .map(BackupTarget::containerPort)
                .orElse(null);
        ReadyConfig readyConfig = requireNonNull(order.restore().getSpec().readyConfig());
        return DataAccess.connectionVariables(target.pod(), readyConfig.connectionCredential(), port);
    }

    /** Filters each layer by itself, so that the receipt names every forbidden variable, even if a later layer replaces it. */
    private List<EnvVar> admit(Layer layer, List<EnvVar> variables, Predicate<String> forbidden) {
        return environment.admit(layer, variables, forbidden.or(Variables::isTargetFact));
    }

    private void addRepositoryAndStripTargetFacts() {
        BackupRepo repo = order.sources().repo();
        if (repo != null) {
            BackupStatus backup = order.sources().backup().status();
            environment.append(Layer.REPOSITORY, DataAccess.repositoryVariables(repo, backup, images.datasafed()));
        }
        environment.strip(Variables::isTargetFact);
    }

    /** Hides a variable that {@code envFrom} supplies behind one of the same name in {@code env}, which takes precedence. */
    private void hideImport(String name) {
        environment.noteDropped(Layer.POD_IMPORT, name);
        if (!environment.has(name)) {
            environment.append(Layer.PLAN, List.of(Environment.literal(name, "")));
        }
    }

    private static Optional<Problem> forbiddenImport(VerifiedTarget target, List<Import> imports) {
        return imports.stream()
                .filter(source -> source.names().contains(Variables.VERSION_SELECTOR))
                .findFirst()
                .map(source -> reservedVariable(source, target));
    }

    private static Problem reservedVariable(Import source, VerifiedTarget target) {
        return Reason.ReservedVariable.because(
                "%s, which Pod %s imports by envFrom, supplies %s. A script must never see that variable. Remove the key, then create the request again."
                        .formatted(source.source(), Meta.name(target.pod()), Variables.VERSION_SELECTOR));
    }
}
