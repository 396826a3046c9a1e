package dev.rekindle.ops.plan.internal.claims;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.VolumeMove;
import dev.rekindle.api.restore.BackupSource;
import dev.rekindle.api.restore.Fill;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.PrepareDataConfigBuilder;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.ops.plan.internal.SourcePodPolicies;
import dev.rekindle.ops.plan.internal.StatefulSetClaims;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Builds what stages the volumes of one Pod's claims: a Restore for those with data, and a bare claim for each of the others. */
public record Staging(BackupSource source, ClaimRules rules, Fill fill) {

    /** The name changes with the claims and with the BackupSource's spec, so a new wish never meets an old Restore. */
    public static String restoreName(BackupSource source, Fill fill) {
        return Names.fit("fill-"
                + (fill.workload().isEmpty() ? Collections.min(fill.claims().keySet()) : fill.pod()) + "-"
                + Names.digest(Meta.uid(source)
                        + new TreeMap<>(fill.claims())
                        + requireNonNull(fill.data()).generation()));
    }

    private PodClaims group() {
        return rules.group();
    }

    private static String prefixOf(BackupSource source, String claimUid, Fill.Data data) {
        return "staged-" + Names.digest(Meta.uid(source) + claimUid + data.generation());
    }

    /** The number at the end of the staged claims' names chooses the source Pod, where a Backup holds a copy for each. */
    private static int ordinalOf(Fill fill) {
        return fill.workload().isEmpty()
                ? 0
                : Names.ordinal(fill.pod()).orElse(0L).intValue();
    }

    /** The name of each staged claim, by the name of the claim that gets its volume. There is none before the data is chosen. */
    public static Map<String, String> stagedNames(BackupSource source, Fill fill) {
        Fill.Data data = fill.data();
        return data == null
                ? Map.of()
                : fill.claims().entrySet().stream()
                        .collect(toMap(
                                Map.Entry::getKey,
                                claim -> prefixOf(source, claim.getValue(), data) + "-" + ordinalOf(fill)));
    }

    private String stagedName(PersistentVolumeClaim claim) {
        return requireNonNull(stagedNames(source, fill).get(Meta.name(claim)));
    }

    private Fill.Data data() {
        return requireNonNull(fill.data());
    }

    private Map<String, String> labels() {
        return Map.of(Labels.SOURCE_UID, Meta.uid(source));
    }

    /** The claims whose volumes stay empty. With the annotation, a provisioner makes such a volume without a Pod. */
    public List<PersistentVolumeClaim> bareClaims(Optional<String> node) {
        return group().claims().values().stream()
                .filter(claim -> !data().volumes().containsKey(Meta.name(claim)))
                .map(claim -> new PersistentVolumeClaimBuilder()
                        .withNewMetadata()
                        .withNamespace(source.getMetadata().getNamespace())
                        .withName(stagedName(claim))
                        .withLabels(labels())
                        .withAnnotations(node.map(name -> Map.of(ClaimRules.SELECTED_NODE, name))
                                .orElse(Map.of()))
                        .endMetadata()
                        .withSpec(rules.stagedSpec(claim))
                        .build())
                .toList();
    }

    /** The result is empty if no claim gets data. */
    public Optional<Restore> restore(Wish wish, Optional<String> node) {
        List<PersistentVolumeClaim> filled = group().claims().values().stream()
                .filter(claim -> data().volumes().containsKey(Meta.name(claim)))
                .toList();
        if (filled.isEmpty()) {
            return Optional.empty();
        }
        Restore restore = new Restore();
        restore.setMetadata(Meta.childOf(source, restoreName(source, fill), labels()));
        Map<String, String> annotations = new HashMap<>();
        if (data().role() == Fill.Role.Standby) {
            annotations.put(Labels.STANDBY_OF, requireNonNullElse(data().fromPrimary(), ""));
        }
        if (data().loads()) {
            annotations.put(Labels.ONE_STAGE, Meta.name(restore));
        }
        restore.getMetadata().setAnnotations(annotations);
        restore.setSpec(wish.restoreOf(data())
                .prepareDataConfig(PrepareDataConfigBuilder.builder()
                        .volumeClaimsTemplate(new PrepareDataConfig.ClaimsTemplate(
                                filled.stream().map(this::claimSpec).toList(), 1, ordinalOf(fill)))
                        .volumeClaimRestorePolicy(PrepareDataConfig.Order.Parallel)
                        .requiredPolicyForAllPodSelection(SourcePodPolicies.naming(wish.sourcePod()))
                        .schedulingSpec(scheduling(node))
                        .build())
                .primaryClaim(data().role() == Fill.Role.Primary ? stagedName(filled.get(0)) : null)
                .build());
        return Optional.of(restore);
    }

    /** A workload's own labels would make its controller adopt the staged claim. Only the instance template helps to choose a source Pod. */
    private PrepareDataConfig.ClaimSpec claimSpec(PersistentVolumeClaim claim) {
        Map<String, String> labels = new HashMap<>(labels());
        Meta.label(claim, Labels.INSTANCE_TEMPLATE)
                .ifPresent(template -> labels.put(Labels.INSTANCE_TEMPLATE, template));
        return new PrepareDataConfig.ClaimSpec(
                new PrepareDataConfig.ClaimMetadata(
                        prefixOf(source, Meta.uid(claim), data()), null, labels, Map.of(), List.of()),
                rules.stagedSpec(claim),
                data().volumes().get(Meta.name(claim)),
                null);
    }

    /** The rules between Pods are the scheduler's concern when it places the Pod itself. The Job only has to reach its node. */
    private PrepareDataConfig.Scheduling scheduling(Optional<String> node) {
        PrepareDataConfig.Scheduling ofPod = group().scheduling();
        Affinity ofNodes = Optional.ofNullable(ofPod.affinity())
                .map(Affinity::getNodeAffinity)
                .map(rule -> new Affinity(rule, null, null))
                .filter(any -> node.isEmpty())
                .orElse(null);
        return new PrepareDataConfig.Scheduling(
                ofNodes,
                ofPod.tolerations(),
                List.of(),
                ofPod.nodeSelector(),
                node.orElse(null),
                ofPod.schedulerName());
    }

    /**
     * Gives the moves once every staged claim is Bound.
     *
     * @param filled the UIDs of the claims that the Restore has filled
     */
    public Verdict<List<VolumeMove>> moves(Map<String, PersistentVolumeClaim> claims, List<String> filled) {
        return Verdict.all(group().claims().values().stream()
                .map(claim -> move(claim, claims, filled))
                .toList());
    }

    private Verdict<VolumeMove> move(
            PersistentVolumeClaim claim, Map<String, PersistentVolumeClaim> claims, List<String> filled) {
        String name = stagedName(claim);
        Optional<PersistentVolumeClaim> staged =
                Optional.ofNullable(claims.get(name)).filter(found -> !Meta.terminating(found));
        if (data().volumes().containsKey(Meta.name(claim))
                && staged.map(Meta::uid).filter(filled::contains).isEmpty()) {
            return Verdict.refuse(
                    Reason.ClaimChanged, "Claim %s was deleted or replaced after it was filled.".formatted(name));
        }
        return staged.filter(Claims::bound)
                .map(found -> Verdict.go(new VolumeMove(
                        found.getSpec().getVolumeName(),
                        name,
                        Meta.uid(found),
                        Meta.name(claim),
                        Meta.uid(claim),
                        false,
                        StatefulSetClaims.requested(claim).toString(),
                        Map.of(),
                        Map.of())))
                .orElseGet(() -> Verdict.waitFor(
                        Reason.ClaimUnbound,
                        "Waiting for claim %s to get a volume. If this lasts, see its Events.".formatted(name)));
    }
}
