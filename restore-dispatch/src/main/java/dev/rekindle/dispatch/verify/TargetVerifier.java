package dev.rekindle.dispatch.verify;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ConnectionCredential;
import dev.rekindle.api.decision.Problem;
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

/**
 * Verifies a target Pod before a postReady Job runs against it, by following its owners up to the Cluster: Pod,
 * Instance (if any), InstanceSet, Component, Cluster.
 *
 * <p>If an owner is missing or KubeBlocks has not observed it yet, the Restore waits. If a UID or a label does not
 * match, the Restore is refused.
 */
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

    /** Verifies the Pod that was chosen from a list, against fresh reads of that Pod and its owners. */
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
        TargetVerifier verifier = new TargetVerifier(restore, same.get(), evidence);
        return verifier.isOwnedBy(Kind.INSTANCE) || verifier.isOwnedBy(Kind.INSTANCE_SET)
                ? verifier.verifyKubeBlocksPod()
                : verifier.verifyPlainPod();
    }

    /** Returns the object's controller, if the controller is of the given kind and API version. */
    public static Optional<OwnerReference> controllerOf(HasMetadata object, Kind<?> kind) {
        return Meta.controller(object)
                .filter(owner -> owner.getKind().equals(kind.name())
                        && owner.getApiVersion().equals(kind.apiVersion()));
    }

    private boolean isOwnedBy(Kind<?> kind) {
        return controllerOf(pod, kind).isPresent();
    }

    private Verdict<VerifiedTarget> verifyPlainPod() {
        if (Meta.hasLabel(pod, Labels.MANAGED_BY, "kubeblocks")
                || Meta.controller(pod)
                        .filter(owner -> owner.getApiVersion().startsWith("workloads.kubeblocks.io/"))
                        .isPresent()) {
            return unverified(
                    "it is marked as KubeBlocks' own, but no workloads.kubeblocks.io/v1 InstanceSet or Instance controls it");
        }
        Optional<OwnerReference> component = componentsOwningTheRestore().findAny();
        if (component.isPresent()) {
            return unverified("the Restore belongs to Component %s, but the Pod belongs to no Component"
                    .formatted(component.get().getName()));
        }
        return go(new VerifiedTarget(pod, "", "", null, List.of(describe("Pod", pod))));
    }

    private Verdict<VerifiedTarget> verifyKubeBlocksPod() {
        return Verdict.unless(checkNoHostKey(), pod)
                .then(this::verifyInstanceSet)
                .then(this::verifyComponent)
                .then(this::verifyClusterAndVersion);
    }

    private Optional<Problem> checkNoHostKey() {
        return Optional.ofNullable(restore.getSpec().readyConfig())
                .map(ReadyConfig::connectionCredential)
                .map(ConnectionCredential::hostKey)
                .filter(key -> !key.isEmpty())
                .map(key -> Reason.UnsupportedField.because(
                        "connectionCredential.hostKey would send the script to a host other than Pod %s, which is the one that was verified. Remove hostKey."
                                .formatted(Meta.name(pod))));
    }

    private Verdict<GenericKubernetesResource> verifyInstanceSet(Pod target) {
        if (!isOwnedBy(Kind.INSTANCE)) {
            return verifyWorkload(target, Kind.INSTANCE_SET, evidence.instanceSet());
        }
        return verifyWorkload(target, Kind.INSTANCE, evidence.instance())
                .then(instance -> verifyWorkload(instance, Kind.INSTANCE_SET, evidence.instanceSet()));
    }

    private Verdict<GenericKubernetesResource> verifyWorkload(
            HasMetadata owned, Kind<?> kind, Optional<GenericKubernetesResource> found) {
        return verifyController(owned, kind, found)
                .then(workload -> Meta.terminating(workload)
                        ? notObserved("%s %s is being deleted".formatted(kind.name(), Meta.name(workload)))
                        : go(workload));
    }

    /** Returns the object that was found, if it has the UID that the owned object's controller reference gives. */
    private Verdict<GenericKubernetesResource> verifyController(
            HasMetadata owned, Kind<?> kind, Optional<GenericKubernetesResource> found) {
        Optional<OwnerReference> owner = controllerOf(owned, kind);
        if (owner.isEmpty()) {
            return unverified("no %s %s controls %s".formatted(kind.apiVersion(), kind.name(), Meta.name(owned)));
        }
        String name = kind.name() + " " + owner.get().getName();
        if (found.isEmpty()) {
            return notObserved(name + " does not exist");
        }
        return Meta.uid(found.get()).equals(owner.get().getUid())
                ? go(found.get())
                : unverified("%s was replaced, and is not the one that controls %s".formatted(name, Meta.name(owned)));
    }

    private Verdict<GenericKubernetesResource> verifyComponent(GenericKubernetesResource instanceSet) {
        Optional<String> uid = controllerOf(instanceSet, Kind.COMPONENT).map(OwnerReference::getUid);
        Optional<OwnerReference> other = componentsOwningTheRestore()
                .filter(owner -> evidence.component().isEmpty()
                        || !Optional.of(owner.getUid()).equals(uid))
                .findFirst();
        if (other.isPresent()) {
            return unverified("the Restore belongs to Component %s, which is gone or is not the Pod's"
                    .formatted(other.get().getName()));
        }
        return verifyController(instanceSet, Kind.COMPONENT, evidence.component())
                .then(this::verifyPodLabels);
    }

    private Stream<OwnerReference> componentsOwningTheRestore() {
        return restore.getMetadata().getOwnerReferences().stream()
                .filter(owner -> owner.getKind().equals(Kind.COMPONENT.name())
                        && owner.getApiVersion().startsWith("apps.kubeblocks.io/"));
    }

    private Verdict<GenericKubernetesResource> verifyPodLabels(GenericKubernetesResource component) {
        String name = Meta.name(component);
        if (Meta.terminating(component)) {
            return unverified("Component %s is being deleted".formatted(name));
        }
        boolean sameName = Names.workload(pod.getMetadata().getLabels()).equals(Optional.of(name));
        boolean sameLabels = Stream.of(Labels.INSTANCE, Labels.COMPONENT_NAME)
                .allMatch(key -> Meta.label(pod, key).equals(Meta.label(component, key)));
        return sameName && sameLabels
                ? go(component)
                : unverified("its labels %s and %s are not those of Component %s"
                        .formatted(Labels.INSTANCE, Labels.COMPONENT_NAME, name));
    }

    private Verdict<VerifiedTarget> verifyClusterAndVersion(GenericKubernetesResource component) {
        return verifyCluster(component)
                .then(cluster -> awaitRunning(Component.of(component)))
                .then(running -> new ServiceVersions(pod, running).expectedFor(instanceTemplateName()))
                .map(this::verifiedTarget);
    }

    private Verdict<GenericKubernetesResource> verifyCluster(GenericKubernetesResource component) {
        String name = "Cluster " + Meta.label(component, Labels.INSTANCE).orElseThrow();
        if (evidence.cluster().isEmpty()) {
            return notObserved(name + " does not exist");
        }
        GenericKubernetesResource cluster = evidence.cluster().get();
        if (Meta.terminating(cluster)) {
            return unverified(name + " is being deleted");
        }
        if (wasRecreatedSinceAnEarlierStep(cluster)) {
            return unverified(name + " was recreated after an earlier step had worked on it");
        }
        String uid = Meta.uid(cluster);
        boolean annotatedWithUid =
                Meta.annotation(component, CLUSTER_UID).filter(uid::equals).isPresent();
        boolean noOtherController = Meta.controller(component)
                .map(owner -> owner.getUid().equals(uid))
                .orElse(true);
        return annotatedWithUid && noOtherController
                ? go(cluster)
                : unverified("%s is not the one that Component %s was made for".formatted(name, Meta.name(component)));
    }

    private boolean wasRecreatedSinceAnEarlierStep(GenericKubernetesResource cluster) {
        return restore.status().allActions().stream()
                .map(RestoreAction::cluster)
                .anyMatch(earlier -> earlier != null
                        && earlier.name().equals(Meta.name(cluster))
                        && !earlier.uid().equals(Meta.uid(cluster)));
    }

    private Verdict<Component> awaitRunning(Component component) {
        String name = "Component " + component.metadata().getName();
        long generation = requireNonNullElse(component.metadata().getGeneration(), 0L);
        if (generation != component.status().observedGeneration()) {
            return notObserved("%s is at generation %d, and KubeBlocks has observed %d"
                    .formatted(name, generation, component.status().observedGeneration()));
        }
        String phase = requireNonNullElse(component.status().phase(), "new");
        return phase.equals("Running") ? go(component) : notObserved("%s is %s, not Running".formatted(name, phase));
    }

    /** If an Instance owns the Pod, its spec names the instance template. Otherwise only the Pod's label does. */
    private Optional<String> instanceTemplateName() {
        if (!isOwnedBy(Kind.INSTANCE)) {
            return Meta.label(pod, Labels.INSTANCE_TEMPLATE);
        }
        return Optional.of(
                requireNonNullElse(evidence.instance().orElseThrow().get("spec", "instanceTemplateName"), ""));
    }

    private VerifiedTarget verifiedTarget(String serviceVersion) {
        GenericKubernetesResource cluster = evidence.cluster().orElseThrow();
        return new VerifiedTarget(
                pod,
                requireNonNullElse(cluster.get("spec", "topology"), ""),
                serviceVersion,
                new RestoreAction.TargetCluster(Meta.name(cluster), Meta.uid(cluster)),
                checkedObjects());
    }

    private List<String> checkedObjects() {
        Stream<String> owners = Stream.of(
                        evidence.instance(), evidence.instanceSet(), evidence.component(), evidence.cluster())
                .flatMap(Optional::stream)
                .map(object -> describe(object.getKind(), object));
        return Stream.concat(Stream.of(describe("Pod", pod)), owners).toList();
    }

    private static String describe(String kind, HasMetadata object) {
        return "%s/%s %s".formatted(kind, Meta.name(object), Meta.uid(object));
    }

    private <T> Verdict<T> unverified(String why) {
        return Outcomes.unverified(pod, why);
    }

    private <T> Verdict<T> notObserved(String why) {
        return Outcomes.notObserved(pod, why);
    }
}
