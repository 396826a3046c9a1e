package dev.rekindle.ops.plan.internal.claims;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.internal.SourceClaims;
import dev.rekindle.ops.plan.internal.StatefulSetClaims;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Sorts the claims that name one BackupSource by their Pods. */
public record ClaimGroups(
        String source, Map<String, PersistentVolumeClaim> claims, List<StatefulSet> sets, List<Pod> pods) {
    private static final PrepareDataConfig.Scheduling ANYWHERE =
            new PrepareDataConfig.Scheduling(null, List.of(), List.of(), Map.of(), null, null);

    /** Gives the groups by workload and ordinal. A claim that is being deleted is in none. */
    public List<PodClaims> all() {
        Map<String, PodClaims> byPod = new HashMap<>();
        claims.values().stream()
                .filter(this::isOwn)
                .map(this::groupOf)
                .forEach(group -> byPod.putIfAbsent(group.pod(), group));
        return byPod.values().stream()
                .sorted(comparing(PodClaims::workload)
                        .thenComparing(PodClaims::ordinal)
                        .thenComparing(PodClaims::pod))
                .toList();
    }

    private boolean isOwn(PersistentVolumeClaim claim) {
        return !Meta.terminating(claim) && SourceClaims.sourceOf(claim).equals(Optional.of(source));
    }

    private PodClaims groupOf(PersistentVolumeClaim claim) {
        return sets.stream()
                .map(set -> new StatefulSetClaims(set, claims))
                .flatMap(workload ->
                        workload.slotOf(Meta.name(claim)).map(slot -> ofStatefulSet(workload, slot.ordinal())).stream())
                .findFirst()
                .orElseGet(() -> ofMountingPod(claim));
    }

    /** The StatefulSet controller creates a Pod's claims one after another, so the templates say which are still to come. */
    private PodClaims ofStatefulSet(StatefulSetClaims workload, int ordinal) {
        List<StatefulSetClaims.Slot> slots = workload.set().getSpec().getVolumeClaimTemplates().stream()
                .map(template -> new StatefulSetClaims.Slot(template, workload.name(), ordinal))
                .toList();
        Map<String, String> names =
                slots.stream().collect(toMap(StatefulSetClaims.Slot::volume, StatefulSetClaims.Slot::claim));
        List<String> expected = slots.stream()
                .filter(slot -> SourceClaims.namedBy(slot.template()).isPresent())
                .map(StatefulSetClaims.Slot::claim)
                .toList();
        return group(
                workload.podName(ordinal),
                new PodClaims.Owner.OfStatefulSet(workload),
                names,
                expected,
                workload.set().getSpec().getTemplate().getSpec());
    }

    private PodClaims ofMountingPod(PersistentVolumeClaim claim) {
        PodClaims.Owner owner = SourceClaims.clusterOf(claim)
                .<PodClaims.Owner>map(cluster -> new PodClaims.Owner.OfCluster(
                        cluster,
                        Meta.label(claim, Labels.COMPONENT_NAME).orElse(""),
                        Meta.label(claim, Labels.SHARDING_NAME).orElse("")))
                .orElseGet(PodClaims.Owner.Unknown::new);
        return pods.stream()
                .filter(pod -> Pods.claimNames(pod.getSpec()).contains(Meta.name(claim)))
                .min(comparing((Pod pod) -> Meta.label(pod, Labels.JOB_ROLE).isPresent())
                        .thenComparing(Meta::name))
                .map(pod -> group(Meta.name(pod), owner, volumesOf(pod), Pods.claimNames(pod.getSpec()), pod.getSpec()))
                .orElseGet(() -> new PodClaims(
                        Meta.name(claim),
                        owner,
                        Map.of("", claim),
                        ANYWHERE,
                        Optional.of(Reason.WaitingForPod.because("Waiting for KubeBlocks to create the Pod of claim %s."
                                        .formatted(Meta.name(claim))))
                                .filter(wait -> owner instanceof PodClaims.Owner.OfCluster)));
    }

    private static Map<String, String> volumesOf(Pod pod) {
        return pod.getSpec().getVolumes().stream()
                .filter(volume -> volume.getPersistentVolumeClaim() != null)
                .collect(toMap(
                        Volume::getName,
                        volume -> volume.getPersistentVolumeClaim().getClaimName()));
    }

    private PodClaims group(
            String pod, PodClaims.Owner owner, Map<String, String> claimOfVolume, List<String> expected, PodSpec spec) {
        Map<String, PersistentVolumeClaim> own = new TreeMap<>();
        claimOfVolume.forEach((volume, name) ->
                Optional.ofNullable(claims.get(name)).filter(this::isOwn).ifPresent(claim -> own.put(volume, claim)));
        Optional<Problem> missing = expected.stream()
                .filter(name -> !claims.containsKey(name) || Meta.terminating(claims.get(name)))
                .findFirst()
                .map(name -> Reason.ClaimUnbound.because(
                        "Waiting for claim %s to be created, since the claims of Pod %s are filled together."
                                .formatted(name, pod)));
        return new PodClaims(
                pod,
                owner,
                own,
                Json.convert(spec, PrepareDataConfig.Scheduling.class),
                missing.or(() -> otherSource(pod, claimOfVolume.values())));
    }

    private Optional<Problem> otherSource(String pod, Collection<String> names) {
        return names.stream()
                .flatMap(name -> Stream.ofNullable(claims.get(name)))
                .flatMap(claim -> SourceClaims.sourceOf(claim).stream())
                .filter(other -> !other.equals(source))
                .findFirst()
                .map(other -> Reason.InvalidSpec.because(
                        "The claims of Pod %s name the BackupSources %s and %s, which could give them different moments. Have them all name one."
                                .formatted(pod, source, other)));
    }
}
