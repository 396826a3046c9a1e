package dev.rekindle.dispatch.verify;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ConnectionCredential;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.Component;
import dev.rekindle.api.restore.ReadyConfig;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Missing or not yet observed means wait. An identity that does not hold means refuse. */
public final class TargetVerifier {
    private static final String CLUSTER_UID = "apps.kubeblocks.io/cluster-uid";

    private final Restore restore;
    private final Pod pod;
    private final Evidence evidence;

    private TargetVerifier(Restore restore, Pod pod, Evidence evidence) {
        this.restore = restore;
        this.pod = pod;
        this.evidence = evidence;
    }

    public static Verdict<VerifiedTarget> verify(Restore restore, RestoreAction.TargetPod listed, Evidence evidence) {
        Optional<Pod> same = evidence.pod().filter(pod -> Meta.uid(pod).equals(listed.uid()));
        if (same.isEmpty()) {
            return waitFor(
                    Reason.TargetPodNotReady,
                    "Pod %s was deleted or replaced after it was chosen. Waiting to choose again."
                            .formatted(listed.name()));
        }
        if (!Pods.available(same.get())) {
            return waitFor(Reason.TargetPodNotReady, "Waiting for Pod %s to be Ready.".formatted(listed.name()));
        }
        return new TargetVerifier(restore, same.get(), evidence).verify();
    }

    /** The object's controller, if that is of the given kind and version. */
    public static Optional<OwnerReference> controllerOf(HasMetadata object, Kind<?> kind) {
        return Meta.controller(object)
                .filter(owner -> owner.getKind().equals(kind.name())
                        && owner.getApiVersion().equals(kind.apiVersion()));
    }

    private Verdict<VerifiedTarget> verify() {
        boolean underInstance = controllerOf(pod, Kind.INSTANCE).isPresent();
        if (!underInstance && controllerOf(pod, Kind.INSTANCE_SET).isEmpty()) {
            return outsideKubeBlocks();
        }
        if (Optional.ofNullable(restore.getSpec().readyConfig())
                .map(ReadyConfig::connectionCredential)
                .map(ConnectionCredential::hostKey)
                .filter(key -> !key.isEmpty())
                .isPresent()) {
            return refuse(
                    Reason.UnsupportedField,
                    "connectionCredential.hostKey would send the script to a host other than Pod %s, which is the one that was verified. Remove hostKey."
                            .formatted(Meta.name(pod)));
        }
        Verdict<HasMetadata> member = underInstance
                ? workloadAbove(pod, Kind.INSTANCE, evidence.instance()).map(instance -> instance)
                : go(pod);
        return member.then(below -> workloadAbove(below, Kind.INSTANCE_SET, evidence.instanceSet()))
                .then(this::componentAbove)
                .then(component -> clusterAbove(component)
                        .then(cluster -> settled(Component.of(component))
                                .then(this::expectedVersion)
                                .map(version -> new VerifiedTarget(
                                        pod,
                                        requireNonNullElse(cluster.get("spec", "topology"), ""),
                                        version,
                                        new RestoreAction.TargetCluster(Meta.name(cluster), Meta.uid(cluster)),
                                        checked()))));
    }

    private Verdict<VerifiedTarget> outsideKubeBlocks() {
        if (Meta.hasLabel(pod, Labels.MANAGED_BY, "kubeblocks")
                || Meta.controller(pod)
                        .filter(owner -> owner.getApiVersion().startsWith("workloads.kubeblocks.io/"))
                        .isPresent()) {
            return unverified(
                    "it is marked as KubeBlocks' own, but no workloads.kubeblocks.io/v1 InstanceSet or Instance controls it");
        }
        return owningComponents()
                .findAny()
                .<Verdict<VerifiedTarget>>map(owner -> unverified(
                        "the Restore belongs to Component %s, and the Pod to none".formatted(owner.getName())))
                .orElseGet(() -> go(new VerifiedTarget(pod, "", "", null, List.of(describe("Pod", pod)))));
    }

    private Stream<OwnerReference> owningComponents() {
        return restore.getMetadata().getOwnerReferences().stream()
                .filter(owner -> owner.getKind().equals(Kind.COMPONENT.name())
                        && owner.getApiVersion().startsWith("apps.kubeblocks.io/"));
    }

    private Verdict<GenericKubernetesResource> above(
            HasMetadata below, Kind<?> kind, Optional<GenericKubernetesResource> found) {
        Optional<OwnerReference> owner = controllerOf(below, kind);
        if (owner.isEmpty()) {
            return unverified("no %s %s controls %s".formatted(kind.apiVersion(), kind.name(), Meta.name(below)));
        }
        String name = kind.name() + " " + owner.get().getName();
        if (found.isEmpty()) {
            return notObserved(name + " does not exist");
        }
        return Meta.uid(found.get()).equals(owner.get().getUid())
                ? go(found.get())
                : unverified("%s was replaced, and is not the one that controls %s".formatted(name, Meta.name(below)));
    }

    private Verdict<GenericKubernetesResource> workloadAbove(
            HasMetadata below, Kind<?> kind, Optional<GenericKubernetesResource> found) {
        return above(below, kind, found)
                .then(workload -> Meta.terminating(workload)
                        ? notObserved("%s %s is being deleted".formatted(kind.name(), Meta.name(workload)))
                        : go(workload));
    }

    private Verdict<GenericKubernetesResource> componentAbove(GenericKubernetesResource instanceSet) {
        Optional<String> uid = controllerOf(instanceSet, Kind.COMPONENT).map(OwnerReference::getUid);
        Optional<OwnerReference> other = owningComponents()
                .filter(owner -> evidence.component().isEmpty()
                        || !Optional.of(owner.getUid()).equals(uid))
                .findFirst();
        if (other.isPresent()) {
            return unverified("the Restore belongs to Component %s, which is gone or is not the Pod's"
                    .formatted(other.get().getName()));
        }
        return above(instanceSet, Kind.COMPONENT, evidence.component()).then(component -> {
            if (Meta.terminating(component)) {
                return unverified("Component %s is being deleted".formatted(Meta.name(component)));
            }
            boolean identified = Names.workload(pod.getMetadata().getLabels())
                            .filter(Meta.name(component)::equals)
                            .isPresent()
                    && Stream.of(Labels.INSTANCE, Labels.COMPONENT_NAME)
                            .allMatch(key -> Meta.label(pod, key).equals(Meta.label(component, key)));
            return identified
                    ? go(component)
                    : unverified("its labels %s and %s are not those of Component %s"
                            .formatted(Labels.INSTANCE, Labels.COMPONENT_NAME, Meta.name(component)));
        });
    }

    private Verdict<GenericKubernetesResource> clusterAbove(GenericKubernetesResource component) {
        String name = "Cluster " + Meta.label(component, Labels.INSTANCE).orElseThrow();
        if (evidence.cluster().isEmpty()) {
            return notObserved(name + " does not exist");
        }
        GenericKubernetesResource cluster = evidence.cluster().get();
        if (Meta.terminating(cluster)) {
            return unverified(name + " is being deleted");
        }
        if (restore.status().allActions().stream()
                .map(RestoreAction::cluster)
                .anyMatch(earlier -> earlier != null
                        && earlier.name().equals(Meta.name(cluster))
                        && !earlier.uid().equals(Meta.uid(cluster)))) {
            return unverified(name + " was recreated after an earlier step had worked on it");
        }
        boolean same = Meta.annotation(component, CLUSTER_UID)
                        .filter(Meta.uid(cluster)::equals)
                        .isPresent()
                && Meta.controller(component)
                        .map(owner -> owner.getUid().equals(Meta.uid(cluster)))
                        .orElse(true);
        return same
                ? go(cluster)
                : unverified("%s is not the one that Component %s was made for".formatted(name, Meta.name(component)));
    }

    private Verdict<Component> settled(Component component) {
        String name = "Component " + component.metadata().getName();
        long generation = requireNonNullElse(component.metadata().getGeneration(), 0L);
        if (generation != component.status().observedGeneration()) {
            return notObserved("%s is at generation %d, and KubeBlocks has observed %d"
                    .formatted(name, generation, component.status().observedGeneration()));
        }
        return "Running".equals(component.status().phase())
                ? go(component)
                : notObserved("%s is %s, not Running"
                        .formatted(name, requireNonNullElse(component.status().phase(), "new")));
    }

    private Verdict<String> expectedVersion(Component component) {
        List<Component.InstanceTemplate> templates = component.spec().instances();
        String common = requireNonNullElse(component.spec().serviceVersion(), "");
        Optional<String> template = controllerOf(pod, Kind.INSTANCE).isPresent()
                ? Optional.of(
                        requireNonNullElse(evidence.instance().orElseThrow().get("spec", "instanceTemplateName"), ""))
                : Meta.label(pod, Labels.INSTANCE_TEMPLATE);
        if (template.isEmpty()) {
            // KubeBlocks 1.0 sets no such label, and has no template with a version of its own.
            return templates.stream()
                            .allMatch(candidate -> versionOf(candidate, common).equals(common))
                    ? go(common)
                    : unverified("its Component's instance templates differ in version, and it has no label "
                            + Labels.INSTANCE_TEMPLATE);
        }
        if (template.get().isEmpty()) {
            return component.spec().replicas()
                            > templates.stream()
                                    .mapToLong(Component.InstanceTemplate::replicasOrDefault)
                                    .sum()
                    ? go(common)
                    : unverified("it is of the default instance template, which has no replicas");
        }
        return templates.stream()
                .filter(candidate -> candidate.name().equals(template.get()) && candidate.replicasOrDefault() > 0)
                .findFirst()
                .map(active -> go(versionOf(active, common)))
                .orElseGet(() -> unverified("its instance template %s is unknown to its Component, or has no replicas"
                        .formatted(template.get())));
    }

    private static String versionOf(Component.InstanceTemplate template, String common) {
        return Optional.ofNullable(template.serviceVersion())
                .filter(version -> !version.isEmpty())
                .orElse(common);
    }

    private List<String> checked() {
        return Stream.concat(
                        Stream.of(describe("Pod", pod)),
                        Stream.of(evidence.instance(), evidence.instanceSet(), evidence.component(), evidence.cluster())
                                .flatMap(Optional::stream)
                                .map(object -> describe(object.getKind(), object)))
                .toList();
    }

    private static String describe(String kind, HasMetadata object) {
        return "%s/%s %s".formatted(kind, Meta.name(object), Meta.uid(object));
    }

    private <T> Verdict<T> unverified(String why) {
        return refuse(
                Reason.TargetUnverified,
                "Pod %s cannot be verified: %s. Its Job was not run. Check that the podSelector means this Pod, then create the request again."
                        .formatted(Meta.name(pod), why));
    }

    private <T> Verdict<T> notObserved(String why) {
        return waitFor(Reason.TargetNotObserved, "Waiting to verify Pod %s: %s.".formatted(Meta.name(pod), why));
    }
}
