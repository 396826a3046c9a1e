package dev.rekindle.ops.internal.populate;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.BackupSourceStatus;
import dev.rekindle.api.restore.Fill;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.SourceClaims;
import dev.rekindle.ops.plan.internal.RestoreOutcomes;
import dev.rekindle.ops.plan.internal.claims.PodClaims;
import dev.rekindle.ops.plan.internal.claims.Wish;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimCondition;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimConditionBuilder;
import io.smallrye.mutiny.Uni;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs the postReady steps of a KubeBlocks Cluster, and tells KubeBlocks how far the restore is. KubeBlocks reads the
 * condition Restore of each claim, and never looks again once it has seen True or False.
 */
record ClusterReports(Surroundings around, List<Fill> fills) {
    private static final String CONDITION = "Restore";

    /** One component's load as it should now be recorded, and what it waits for. */
    record Progress(Optional<BackupSourceStatus.Load> load, Optional<Problem> blocker) {
        static final Progress NOTHING_TO_LOAD = new Progress(Optional.empty(), Optional.empty());
        static final Progress RECORD_LOST = new Progress(
                Optional.empty(),
                Optional.of(
                        Reason.RestoreVanished.because(
                                "The BackupSource was deleted before the Cluster's restore had ended, so its data may never have been loaded. Create the Cluster again.")));
    }

    Uni<List<Progress>> advance() {
        Map<PodClaims.Owner, List<PodClaims>> byComponent = around.groups().stream()
                .filter(group -> group.owner() instanceof PodClaims.Owner.OfCluster)
                .collect(groupingBy(PodClaims::owner, LinkedHashMap::new, Collectors.toList()));
        return each(
                byComponent.values(),
                groups -> load(groups).call(progress -> each(groups, group -> report(group, progress))));
    }

    private Fill fillOf(PodClaims group) {
        return fills.stream()
                .filter(fill -> fill.claims().keySet().containsAll(group.uids().keySet()))
                .findFirst()
                .orElseGet(group::newFill);
    }

    private Uni<Progress> load(List<PodClaims> groups) {
        PodClaims any = groups.get(0);
        PodClaims.Owner.OfCluster part = (PodClaims.Owner.OfCluster) any.owner();
        Optional<Fill.Data> data = groups.stream()
                .flatMap(group -> Stream.ofNullable(fillOf(group).data()))
                .filter(Fill.Data::loads)
                .findFirst();
        if (data.isEmpty()) {
            return just(
                    groups.stream().anyMatch(this::hasLostItsRecord) ? Progress.RECORD_LOST : Progress.NOTHING_TO_LOAD);
        }
        return Step.from(around.pass().fresh(Kind.COMPONENT, part.cluster() + "-" + part.component()))
                .decide(found -> found.map(Verdict::go)
                        .orElseGet(() -> Verdict.waitFor(
                                Reason.WorkloadNotFound, "Component %s does not exist.".formatted(part.component()))))
                .thenAwait(component -> follow(
                        Names.fit("load-" + Meta.name(component) + "-" + Names.uid8(component)), any, part, data.get()))
                .orElse(blocker -> new Progress(Optional.empty(), Optional.of(blocker)));
    }

    private boolean hasLostItsRecord(PodClaims group) {
        Fill fill = fillOf(group);
        return fill.phase() == Fill.Phase.Bound
                && fill.data() == null
                && !group.claims().values().stream().allMatch(ClusterReports::isReported);
    }

    private Uni<Progress> follow(String name, PodClaims group, PodClaims.Owner.OfCluster part, Fill.Data data) {
        Optional<BackupSourceStatus.Load> recorded = around.source().status().loads().stream()
                .filter(load -> load.restoreName().equals(name))
                .findFirst();
        if (recorded.filter(load -> load.phase() == RestorePhase.Completed).isPresent()) {
            return just(new Progress(recorded, Optional.empty()));
        }
        return Step.from(around.pass().fresh(Kind.RESTORE, name))
                .then(found -> found.filter(this::isOwn)
                        .map(Step::go)
                        .orElseGet(() -> Step.unless(vanished(recorded)).then(() -> start(name, group, part, data))))
                .map(this::progressOf)
                .orElse(blocker -> new Progress(recorded, Optional.of(blocker)));
    }

    private boolean isOwn(Restore restore) {
        return Meta.hasLabel(restore, Labels.SOURCE_UID, Meta.uid(around.source()));
    }

    /** A second run could load the data twice, so only the deletion of a Restore that has failed asks for one. */
    private static Optional<Problem> vanished(Optional<BackupSourceStatus.Load> recorded) {
        return recorded.filter(load -> !load.phase().ended())
                .map(load -> Reason.RestoreVanished.because(
                        "Restore %s was deleted while it loaded data, so the database cannot be trusted. Create the Cluster again."
                                .formatted(load.restoreName())));
    }

    private Step<Restore> start(String name, PodClaims group, PodClaims.Owner.OfCluster part, Fill.Data data) {
        return Step.of(Wish.of(around.source(), group.anyClaim()))
                .then(wish -> KubeBlocksCluster.read(around, part.cluster(), wish, data)
                        .then(cluster -> cluster.load(part.component(), wish, data, name)))
                .then(restore ->
                        Step.of(Children.ensure(around.pass(), Kind.RESTORE, restore, this::isOwn, Reason.NameTaken)));
    }

    private Progress progressOf(Restore restore) {
        String retry = "If its script can run a second time, try again with: kubectl delete rkrestore %s -n %s. "
                .formatted(Meta.name(restore), around.pass().namespace());
        return new Progress(
                Optional.of(new BackupSourceStatus.Load(
                        Meta.name(restore),
                        restore.uid(),
                        requireNonNullElse(restore.status().phase(), RestorePhase.Pending))),
                RestoreOutcomes.of(restore)
                        .obstacle()
                        .map(problem -> restore.status().ended()
                                ? problem.reason().because(retry + problem.message())
                                : problem));
    }

    /** Only a claim that was bound without its data is False. Anything else can be tried again, and so stays Unknown. */
    private Uni<?> report(PodClaims group, Progress progress) {
        Fill fill = fillOf(group);
        Optional<Problem> load = progress.blocker().filter(any -> fill.phase() == Fill.Phase.Bound);
        String status =
                switch (fill.phase()) {
                    case Bound -> load.isEmpty() && fill.data() != null ? "True" : "Unknown";
                    case Bypassed -> "False";
                    case Waiting, Filling, HandingOver -> "Unknown";
                };
        PersistentVolumeClaimCondition condition = new PersistentVolumeClaimConditionBuilder()
                .withType(CONDITION)
                .withStatus(status)
                .withReason(load.map(problem -> problem.reason().name()).orElse(fill.reason()))
                .withMessage(Text.shorten(load.map(Problem::message).orElse(fill.message()), 1000))
                .withLastTransitionTime(around.pass().now().toString())
                .build();
        return each(group.claims().values(), claim -> write(claim, condition));
    }

    /** A claim that has reported True is never touched again. */
    private Uni<PersistentVolumeClaim> write(PersistentVolumeClaim claim, PersistentVolumeClaimCondition condition) {
        List<PersistentVolumeClaimCondition> all = claim.getStatus().getConditions();
        boolean current = all.stream()
                .anyMatch(old -> CONDITION.equals(old.getType())
                        && ("True".equals(old.getStatus())
                                || (condition.getStatus().equals(old.getStatus())
                                        && condition.getMessage().equals(requireNonNullElse(old.getMessage(), "")))));
        // The claim's own change, which has made the write conflict, brings the next pass.
        return current
                ? just(claim)
                : around.pass()
                        .api()
                        .patchStatus(
                                Kind.CLAIM,
                                claim,
                                Map.of(
                                        "conditions",
                                        Stream.concat(
                                                        all.stream().filter(old -> !CONDITION.equals(old.getType())),
                                                        Stream.of(condition))
                                                .toList()))
                        .onFailure(ApiException.withCode(404, 409))
                        .recoverWithItem(claim);
    }

    /** Whether KubeBlocks has nothing more to learn about the claim. */
    static boolean isReported(PersistentVolumeClaim claim) {
        return SourceClaims.clusterOf(claim).isEmpty()
                || claim.getStatus().getConditions().stream()
                        .anyMatch(condition ->
                                CONDITION.equals(condition.getType()) && "True".equals(condition.getStatus()));
    }
}
