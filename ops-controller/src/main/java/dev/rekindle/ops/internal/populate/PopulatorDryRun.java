package dev.rekindle.ops.internal.populate;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.BackupSource;
import dev.rekindle.api.restore.Fill;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.control.internal.VolumeHandOver;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.SourceClaims;
import dev.rekindle.ops.AccountKey;
import dev.rekindle.ops.plan.internal.claims.ClaimGroups;
import dev.rekindle.ops.plan.internal.claims.ClaimRules;
import dev.rekindle.ops.plan.internal.claims.ExpectedClaims;
import dev.rekindle.ops.plan.internal.claims.MissingSources;
import dev.rekindle.ops.plan.internal.claims.PodClaims;
import dev.rekindle.ops.plan.internal.claims.Staging;
import dev.rekindle.ops.plan.internal.claims.Wish;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/** Works out what the populator would do with the claims of a manifest, by the operator's own choice of data. It writes nothing. */
public record PopulatorDryRun(
        Pass pass, GenericKubernetesResource manifest, Optional<AccountKey> accountKey, PlanMode mode) {

    /** What would become of one Pod's claims. A Pod whose volumes start empty has no Restore. */
    public record Planned(String description, Optional<Restore> restore) {}

    public Step<List<Planned>> plan() {
        return Step.from(Surroundings.readClasses(pass))
                .onFailure(ApiException.withCode(403), denied -> Verdict.go(Map.of()))
                .then(classes -> Step.of(ExpectedClaims.of(manifest, defaultAmong(classes)))
                        .then(expected -> plan(expected, classes)));
    }

    private static Optional<String> defaultAmong(Map<String, StorageClass> classes) {
        return classes.values().stream()
                .filter(found -> Meta.annotation(found, "storageclass.kubernetes.io/is-default-class")
                        .equals(Optional.of("true")))
                .map(Meta::name)
                .findFirst();
    }

    private Step<List<Planned>> plan(ExpectedClaims expected, Map<String, StorageClass> classes) {
        return sourceOf(expected.claims().get(0))
                .thenAwait(source -> VolumeHandOver.readClaims(pass)
                        .map(existing -> surroundings(source, expected, classes, existing)))
                .then(this::planAll);
    }

    /** A source of another namespace is refused before it is found missing. */
    private Step<BackupSource> sourceOf(PersistentVolumeClaim claim) {
        return Step.unless(ClaimRules.otherNamespace(claim))
                .thenAwait(local -> pass.fresh(
                        Kind.BACKUP_SOURCE, SourceClaims.sourceOf(claim).orElse("")))
                .decide(found -> found.map(Verdict::go)
                        .orElseGet(() -> MissingSources.clusterOf(claim)
                                .map(cluster -> asIfCreated(MissingSources.forCluster(manifest, claim)))));
    }

    private static BackupSource asIfCreated(BackupSource source) {
        source.getMetadata().setUid(new UUID(0, 0).toString());
        return source;
    }

    private Surroundings surroundings(
            BackupSource source,
            ExpectedClaims expected,
            Map<String, StorageClass> classes,
            Map<String, PersistentVolumeClaim> existing) {
        Map<String, PersistentVolumeClaim> claims = new HashMap<>(existing);
        expected.claims()
                .forEach(claim -> claims.merge(
                        Meta.name(claim), claim, (found, made) -> PodClaims.hasVolume(found) ? found : made));
        Set<String> own = expected.claims().stream().map(Meta::name).collect(toSet());
        List<PodClaims> groups = new ClaimGroups(Meta.name(source), claims, expected.sets(), expected.pods())
                .all().stream()
                        .filter(group -> group.claims().values().stream()
                                .anyMatch(claim -> own.contains(Meta.name(claim)) && !PodClaims.hasVolume(claim)))
                        .toList();
        return new Surroundings(pass, source, claims, groups, List.of(), classes, accountKey, mode);
    }

    /** The other Pods of a StatefulSet depend on what its first Pod gets. */
    private Step<List<Planned>> planAll(Surroundings around) {
        List<PodClaims> groups = around.groups();
        boolean firstDecides = groups.size() > 1
                && groups.get(0).owner() instanceof PodClaims.Owner.OfStatefulSet set
                && groups.get(0).ordinal() == Claims.firstOrdinal(set.workload().set());
        if (groups.isEmpty()) {
            mode.decidedLater("Every claim exists and is bound, so none would be filled.");
        } else if (firstDecides) {
            mode.decidedLater(
                    "The claims of %s are filled after those of %s, with the same data. Where the ActionSet knows roles, they become its standbys."
                            .formatted(
                                    Text.list(groups.stream()
                                            .skip(1)
                                            .map(PodClaims::pod)
                                            .toList()),
                                    groups.get(0).pod()));
        }
        return Step.each(firstDecides ? groups.subList(0, 1) : groups, group -> plan(around, group));
    }

    private Step<Planned> plan(Surroundings around, PodClaims group) {
        ClaimRules rules = around.rulesOf(group);
        return Step.unless(rules.partlyBound().or(group::blocker).or(rules::objection))
                .decide(valid -> Wish.of(around.source(), group.anyClaim()))
                .then(wish -> new DataChoice(around, group, wish)
                        .choose()
                        .map(fill -> new Planned(
                                describe(fill),
                                new Staging(around.source(), rules, fill).restore(wish, Optional.empty()))));
    }

    private static String describe(Fill fill) {
        Fill.Data data = requireNonNull(fill.data());
        String claims = fill.claims().keySet().stream()
                .sorted()
                .map(claim -> claim
                        + (data.volumes().containsKey(claim)
                                ? " gets volume " + data.volumes().get(claim)
                                : " starts empty"))
                .collect(Collectors.joining(", "));
        return "%s%s.%s %s"
                .formatted(
                        claims,
                        data.role() == null ? "" : ", as " + data.role(),
                        data.loads() ? " postReady steps load data once its component runs." : "",
                        data.explanation());
    }
}
