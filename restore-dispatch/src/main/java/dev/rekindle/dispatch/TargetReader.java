package dev.rekindle.dispatch;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.dispatch.render.Import;
import dev.rekindle.dispatch.render.RestoreJobs;
import dev.rekindle.dispatch.verify.Evidence;
import dev.rekindle.dispatch.verify.TargetVerifier;
import dev.rekindle.dispatch.verify.VerifiedTarget;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapEnvSource;
import io.fabric8.kubernetes.api.model.EnvFromSource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretEnvSource;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads the target Pod of a postReady Job and its chain of owners, always past the caches. A read that is denied
 * refuses the Job.
 */
record TargetReader(Pass pass, StepOrder order) {
    /** Reads the Pod, and then each owner in turn: its Instance, InstanceSet, Component and Cluster. */
    Step<Evidence> readEvidence(RestoreAction.TargetPod listed) {
        Uni<Evidence> evidence = pass.fresh(Kind.POD, listed.name())
                .chain(pod -> ownerOf(pod, Kind.INSTANCE).chain(instance -> fromInstanceSet(pod, instance)));
        return failClosed(listed.name(), Step.from(evidence));
    }

    /** A Pod belongs to its InstanceSet either directly or through an Instance. */
    private Uni<Evidence> fromInstanceSet(Optional<Pod> pod, Optional<GenericKubernetesResource> instance) {
        return ownerOf(instance.isPresent() ? instance : pod, Kind.INSTANCE_SET)
                .chain(instanceSet -> fromComponent(pod, instance, instanceSet));
    }

    private Uni<Evidence> fromComponent(
            Optional<Pod> pod,
            Optional<GenericKubernetesResource> instance,
            Optional<GenericKubernetesResource> instanceSet) {
        return ownerOf(instanceSet, Kind.COMPONENT)
                .chain(component -> clusterOf(component)
                        .map(cluster -> new Evidence(pod, instance, instanceSet, component, cluster)));
    }

    private Uni<Optional<GenericKubernetesResource>> ownerOf(
            Optional<? extends HasMetadata> owned, Kind<GenericKubernetesResource> kind) {
        return read(
                kind,
                owned.flatMap(object -> TargetVerifier.controllerOf(object, kind))
                        .map(OwnerReference::getName));
    }

    private Uni<Optional<GenericKubernetesResource>> clusterOf(Optional<GenericKubernetesResource> component) {
        return read(Kind.CLUSTER, component.flatMap(found -> Meta.label(found, Labels.INSTANCE)));
    }

    private Uni<Optional<GenericKubernetesResource>> read(Kind<GenericKubernetesResource> kind, Optional<String> name) {
        return name.map(known -> pass.fresh(kind, known)).orElseGet(Reads::nothing);
    }

    /** Verifies the slot's target Pod by the evidence, and renders the Job for it. */
    Step<Job> verifyAndRender(Evidence evidence, RestoreJobs jobs) {
        return Step.of(TargetVerifier.verify(
                        order.restore(), requireNonNull(jobs.slot().target()), evidence))
                .then(target -> readImports(target).decide(imports -> jobs.postReady(target, imports)));
    }

    /** Reads the names that the Pod's {@code envFrom} would give the Job. An exec Job imports nothing. */
    private Step<List<Import>> readImports(VerifiedTarget target) {
        List<EnvFromSource> sources = order.step().kind() == PlanStep.Action.PostReadyExec
                ? List.of()
                : target.pod().getSpec().getContainers().get(0).getEnvFrom();
        return failClosed(Meta.name(target.pod()), Step.each(sources, this::readImport));
    }

    private Step<Import> readImport(EnvFromSource source) {
        String prefix = requireNonNullElse(source.getPrefix(), "");
        ConfigMapEnvSource configMap = source.getConfigMapRef();
        SecretEnvSource secret = source.getSecretRef();
        return configMap != null
                ? readKeys(Kind.CONFIG_MAP, configMap.getName(), configMap.getOptional(), prefix, ConfigMap::getData)
                : readKeys(Kind.SECRET, secret.getName(), secret.getOptional(), prefix, Secret::getData);
    }

    private <T extends HasMetadata> Step<Import> readKeys(
            Kind<T> kind,
            String name,
            @Nullable Boolean optional,
            String prefix,
            Function<T, Map<String, String>> data) {
        return Step.from(pass.fresh(kind, name))
                .decide(found ->
                        importOf(kind.name() + " " + name, found.map(data), Boolean.TRUE.equals(optional), prefix));
    }

    private static Verdict<Import> importOf(
            String source, Optional<Map<String, String>> data, boolean optional, String prefix) {
        if (data.isEmpty() && !optional) {
            return waitFor(
                    Reason.SecretMissing,
                    "Waiting for %s, which the target Pod imports by envFrom and the Job would too. Create it."
                            .formatted(source));
        }
        return go(new Import(
                source,
                data.orElse(Map.of()).keySet().stream()
                        .sorted()
                        .map(key -> prefix + key)
                        .toList()));
    }

    private static <T> Step<T> failClosed(String pod, Step<T> reads) {
        return reads.onFailure(ApiException.withCode(401, 403), denial -> denied(pod, denial));
    }

    private static <T> Verdict<T> denied(String pod, Throwable denial) {
        return refuse(
                Reason.AccessDenied,
                "Pod %s cannot be verified, so its Job was not run. Grant the operator this read, then create the request again: %s"
                        .formatted(pod, Text.describe(denial)));
    }
}
