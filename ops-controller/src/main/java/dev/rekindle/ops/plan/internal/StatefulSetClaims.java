package dev.rekindle.ops.plan.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A StatefulSet beside the claims of its namespace, and the names by which the two belong together.
 *
 * @param claims every claim of the namespace, by name
 */
public record StatefulSetClaims(StatefulSet set, Map<String, PersistentVolumeClaim> claims) {

    /** The place of one claim in the StatefulSet. */
    public record Slot(PersistentVolumeClaim template, String setName, int ordinal) {
        public String volume() {
            return Meta.name(template);
        }

        public String claim() {
            return volume() + "-" + setName + "-" + ordinal;
        }
    }

    public String name() {
        return Meta.name(set);
    }

    public int replicas() {
        return requireNonNullElse(set.getSpec().getReplicas(), 1);
    }

    public List<Integer> ordinals() {
        return IntStream.range(0, replicas())
                .mapToObj(position -> Claims.firstOrdinal(set) + position)
                .toList();
    }

    /** Identifies the set of instances. */
    public String shape() {
        return replicas() + " from " + Claims.firstOrdinal(set);
    }

    public String podName(int ordinal) {
        return name() + "-" + ordinal;
    }

    /** Whether the Pod has the name of an instance of the StatefulSet, of any ordinal. */
    public static boolean isInstance(String setName, Pod pod) {
        return ordinalAfter(setName, Meta.name(pod)).isPresent();
    }

    private static Optional<Integer> ordinalAfter(String prefix, String name) {
        return Names.ordinal(name)
                .filter(ordinal -> ordinal <= Integer.MAX_VALUE && name.equals(prefix + "-" + ordinal))
                .map(Long::intValue);
    }

    public List<String> templateNames() {
        return set.getSpec().getVolumeClaimTemplates().stream().map(Meta::name).toList();
    }

    /** The Pod's volumes that name a claim themselves, and not through a claim template. */
    public List<String> otherClaimVolumes() {
        return set.getSpec().getTemplate().getSpec().getVolumes().stream()
                .filter(volume -> volume.getPersistentVolumeClaim() != null)
                .map(Volume::getName)
                .filter(volume -> !templateNames().contains(volume))
                .toList();
    }

    /** The names of the volumes' claims. The name of a template's claims ends in a dash, which an ordinal completes. */
    public List<String> claimPatterns(List<String> volumes) {
        Stream<String> direct = set.getSpec().getTemplate().getSpec().getVolumes().stream()
                .filter(volume -> volumes.contains(volume.getName())
                        && otherClaimVolumes().contains(volume.getName()))
                .map(volume -> volume.getPersistentVolumeClaim().getClaimName());
        return Stream.concat(
                        templateNames().stream()
                                .filter(volumes::contains)
                                .map(template -> template + "-" + name() + "-"),
                        direct)
                .toList();
    }

    /** The slots of the present instances, for every claim template but the kept ones. */
    public List<Slot> slots(List<String> kept) {
        return ordinals().stream()
                .flatMap(ordinal -> set.getSpec().getVolumeClaimTemplates().stream()
                        .map(template -> new Slot(template, name(), ordinal)))
                .filter(slot -> !kept.contains(slot.volume()))
                .toList();
    }

    /** The slot that a claim of this name would have, whether or not its ordinal has an instance now. */
    public Optional<Slot> slotOf(String claim) {
        return set.getSpec().getVolumeClaimTemplates().stream()
                .flatMap(
                        template -> ordinalAfter(Meta.name(template) + "-" + name(), claim)
                                .map(ordinal -> new Slot(template, name(), ordinal))
                                .stream())
                .findFirst();
    }

    /** The names of the bound claims of any ordinal, for every claim template but the kept ones. */
    public List<String> boundClaims(List<String> kept) {
        return claims.keySet().stream()
                .filter(claim -> slotOf(claim)
                                .filter(slot -> !kept.contains(slot.volume()))
                                .isPresent()
                        && bound(claim).isPresent())
                .sorted()
                .toList();
    }

    /** The claim of that name, if it is Bound and is not being deleted. */
    public Optional<PersistentVolumeClaim> bound(String name) {
        return Optional.ofNullable(claims.get(name)).filter(claim -> Claims.bound(claim) && !Meta.terminating(claim));
    }

    /** The labels that the StatefulSet controller gives a claim. */
    public Map<String, String> labelsOf(Slot slot) {
        Map<String, String> labels = new TreeMap<>(slot.template().getMetadata().getLabels());
        labels.putAll(set.getSpec().getSelector().getMatchLabels());
        return labels;
    }

    /** The labels of each present instance's Pod, by its name. For a Pod that is missing, they are the labels that it would get. */
    public Map<String, Map<String, String>> podLabels(List<Pod> pods) {
        Map<String, Map<String, String>> byPod = new TreeMap<>();
        for (int ordinal : ordinals()) {
            Map<String, String> labels =
                    new HashMap<>(set.getSpec().getTemplate().getMetadata().getLabels());
            labels.put("statefulset.kubernetes.io/pod-name", podName(ordinal));
            labels.put("apps.kubernetes.io/pod-index", Integer.toString(ordinal));
            byPod.put(podName(ordinal), labels);
        }
        pods.forEach(pod -> byPod.replace(Meta.name(pod), pod.getMetadata().getLabels()));
        return byPod;
    }

    public static Quantity requested(PersistentVolumeClaim claim) {
        return Optional.ofNullable(claim.getSpec().getResources())
                .map(resources -> resources.getRequests().get("storage"))
                .orElse(new Quantity("0"));
    }

    /** Whether scaling down would have Kubernetes delete the claims. */
    public boolean deletesClaimsWhenScaled() {
        return Optional.ofNullable(set.getSpec().getPersistentVolumeClaimRetentionPolicy())
                .filter(policy -> "Delete".equals(policy.getWhenScaled()))
                .isPresent();
    }
}
