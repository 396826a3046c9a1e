package dev.rekindle.dispatch;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.dispatch.render.Import;
import dev.rekindle.dispatch.verify.Evidence;
import dev.rekindle.dispatch.verify.TargetVerifier;
import dev.rekindle.dispatch.verify.VerifiedTarget;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapEnvSource;
import io.fabric8.kubernetes.api.model.EnvFromSource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Secret;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a target Pod and what lies above it, always past the caches. */
record TargetReader(Pass pass, StepOrder order) {

    Uni<Verdict<VerifiedTarget>> verified(RestoreAction.TargetPod listed) {
        return evidence(listed)
                .map(read -> read.then(evidence -> TargetVerifier.verify(order.restore(), listed, evidence)));
    }

    Uni<Verdict<Evidence>> evidence(RestoreAction.TargetPod listed) {
        return failClosed(
                listed.name(),
                pass.fresh(Kind.POD, listed.name())
                        .chain(pod -> above(pod, Kind.INSTANCE)
                                .chain(instance -> above(instance.isPresent() ? instance : pod, Kind.INSTANCE_SET)
                                        .chain(instanceSet -> above(instanceSet, Kind.COMPONENT)
                                                .chain(component -> named(
                                                                Kind.CLUSTER,
                                                                component.flatMap(
                                                                        found -> Meta.label(found, Labels.INSTANCE)))
                                                        .map(cluster -> go(new Evidence(
                                                                pod, instance, instanceSet, component, cluster))))))));
    }

    private Uni<Optional<GenericKubernetesResource>> above(
            Optional<? extends HasMetadata> below, Kind<GenericKubernetesResource> kind) {
        return named(
                kind,
                below.flatMap(object -> TargetVerifier.controllerOf(object, kind))
                        .map(OwnerReference::getName));
    }

    private Uni<Optional<GenericKubernetesResource>> named(
            Kind<GenericKubernetesResource> kind, Optional<String> name) {
        return name.map(known -> pass.fresh(kind, known)).orElseGet(() -> just(Optional.empty()));
    }

    /** The names that the Pod's {@code envFrom} would give a Job. An exec Job takes none. */
    Uni<Verdict<List<Import>>> imports(VerifiedTarget target) {
        List<EnvFromSource> sources = order.step().kind() == PlanStep.Action.PostReadyExec
                ? List.of()
                : target.pod().getSpec().getContainers().get(0).getEnvFrom();
        return failClosed(
                Meta.name(target.pod()),
                each(sources, source -> {
                            String prefix = requireNonNullElse(source.getPrefix(), "");
                            ConfigMapEnvSource settings = source.getConfigMapRef();
                            return settings != null
                                    ? keys(
                                            Kind.CONFIG_MAP,
                                            settings.getName(),
                                            settings.getOptional(),
                                            prefix,
                                            ConfigMap::getData)
                                    : keys(
                                            Kind.SECRET,
                                            source.getSecretRef().getName(),
                                            source.getSecretRef().getOptional(),
                                            prefix,
                                            Secret::getData);
                        })
                        .map(Verdict::all));
    }

    private <T extends HasMetadata> Uni<Verdict<Import>> keys(
            Kind<T> kind,
            String name,
            @Nullable Boolean optional,
            String prefix,
            Function<T, Map<String, String>> data) {
        String source = kind.name() + " " + name;
        return pass.fresh(kind, name)
                .map(found -> found.isEmpty() && !Boolean.TRUE.equals(optional)
                        ? waitFor(
                                Reason.SecretMissing,
                                "Waiting for %s, which the target Pod imports by envFrom and the Job would too. Create it."
                                        .formatted(source))
                        : go(new Import(
                                source,
                                found.map(data).orElse(Map.of()).keySet().stream()
                                        .sorted()
                                        .map(key -> prefix + key)
                                        .toList())));
    }

    private static <T> Uni<Verdict<T>> failClosed(String pod, Uni<Verdict<T>> reads) {
        return reads.onFailure(ApiException.withCode(401, 403))
                .recoverWithItem(denial -> refuse(
                        Reason.AccessDenied,
                        "Pod %s cannot be verified, so its Job was not run. Grant the operator this read, then create the request again: %s"
                                .formatted(pod, Text.describe(denial))));
    }
}
