package dev.rekindle.ops.plan.internal.claims;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.Fill;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.plan.internal.StatefulSetClaims;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Decides what a Pod of a StatefulSet is to the StatefulSet's other Pods, which says what data it may get.
 *
 * @param fills the BackupSource's record
 */
public record Siblings(StatefulSetClaims workload, PodClaims group, List<Fill> fills, long generation) {

    /** A Pod's place among its siblings. */
    public sealed interface Place {
        /** No sibling has a volume. The Pod gets what the BackupSource asks for. */
        record First() implements Place {}

        /** The Pod was one of the replicas when the first Pod was filled, and gets the same data. */
        record Peer(Fill first) implements Place {}

        /** The database has lived on since, so the Pod gets a Backup of its current history. */
        record Latecomer(Optional<Fill> first) implements Place {}
    }

    private Optional<Fill> first() {
        return fills.stream()
                .filter(fill -> fill.workload().equals(group.workload())
                        && fill.data() != null
                        && fill.data().first())
                .findFirst();
    }

    public Verdict<Place> place() {
        List<PersistentVolumeClaim> siblings = workload.claims().values().stream()
                .filter(claim -> PodClaims.hasVolume(claim)
                        && workload.slotOf(Meta.name(claim))
                                .filter(slot -> slot.ordinal() != group.ordinal()
                                        && group.claims().containsKey(slot.volume()))
                                .isPresent())
                .sorted(Comparator.comparing(Meta::name))
                .toList();
        List<String> bound = siblings.stream().map(Meta::name).toList();
        if (!siblings.isEmpty() && siblings.stream().allMatch(Meta::terminating)) {
            return Verdict.waitFor(
                    Reason.ClaimExists,
                    "Claim %s has been deleted, but a database may still run on it. Delete its Pod too."
                            .formatted(Text.list(bound)));
        }
        if (group.ordinal() == Claims.firstOrdinal(workload.set())) {
            return bound.isEmpty() ? Verdict.go(new Place.First()) : asStandbyByConsent(bound);
        }
        Optional<Fill> leader = first().filter(first -> first.peers().contains(group.pod())
                && requireNonNull(first.data()).generation() == generation);
        // A standby needs its primary's result, and no peer may be bound before the first Pod is.
        boolean firstIsPending =
                first().filter(first -> first.phase() != Fill.Phase.Bound).isPresent();
        if (bound.isEmpty() || firstIsPending) {
            return Verdict.waitFor(
                    Reason.ClaimUnbound,
                    "Waiting for the claims of Pod %s, which are filled first."
                            .formatted(workload.podName(Claims.firstOrdinal(workload.set()))));
        }
        return Verdict.go(leader.<Place>map(Place.Peer::new).orElseGet(() -> new Place.Latecomer(first())));
    }

    private Verdict<Place> asStandbyByConsent(List<String> bound) {
        boolean consent = group.claims().values().stream()
                .anyMatch(
                        claim -> Meta.annotation(claim, Labels.FILL_AS).equals(Optional.of(Fill.Role.Standby.name())));
        return consent
                ? Verdict.go(new Place.Latecomer(Optional.empty()))
                : Verdict.waitFor(
                        Reason.PrimaryClaimLost,
                        "Pod %s has the primary's ordinal and a new claim, while claim %s still holds the database, and may hold later data than any Backup. If another Pod is the primary now, run: kubectl annotate pvc %s -n %s %s=Standby. To restore the whole database instead, delete the other Pods and their claims too."
                                .formatted(
                                        group.pod(),
                                        Text.list(bound),
                                        Meta.name(group.anyClaim()),
                                        group.anyClaim().getMetadata().getNamespace(),
                                        Labels.FILL_AS));
    }

    /** The Pods that are to get the first Pod's data. */
    public List<String> peers() {
        return workload.ordinals().stream()
                .map(workload::podName)
                .filter(pod -> !pod.equals(group.pod()))
                .toList();
    }

    /**
     * Gives the Backup's volume for each claim, by the claim's name. A claim that would stay empty is refused.
     *
     * @param named the BackupSource's volumeSource
     */
    public static Verdict<Map<String, String>> volumes(
            PodClaims group, String backup, List<String> held, @Nullable String named) {
        if (named != null && group.claims().size() > 1) {
            return Verdict.refuse(
                    Reason.InvalidSpec,
                    "volumeSource is set, but Pod %s has several claims that name this BackupSource. Remove the field, and name the Pod's volumes as the Backup does."
                            .formatted(group.pod()));
        }
        boolean onlyChoice = group.owner() instanceof PodClaims.Owner.Unknown
                && group.claims().size() == 1
                && held.size() == 1;
        Map<String, String> volumes = new TreeMap<>();
        group.claims()
                .forEach((volume, claim) ->
                        volumes.put(Meta.name(claim), requireNonNullElse(named, onlyChoice ? held.get(0) : volume)));
        return Verdict.unless(
                volumes.entrySet().stream()
                        .filter(claim -> !held.contains(claim.getValue()))
                        .findFirst()
                        .map(claim -> Reason.NothingToRestore.because(
                                "Backup %s holds the volumes: %s. Claim %s stands for volume \"%s\", and would stay empty. Set volumeSource, use a physical Backup of that volume, or take the dataSourceRef off that claim."
                                        .formatted(backup, Text.list(held), claim.getKey(), claim.getValue()))),
                volumes);
    }
}
