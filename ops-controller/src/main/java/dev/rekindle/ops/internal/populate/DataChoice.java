package dev.rekindle.ops.internal.populate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.BackupQuestion;
import dev.rekindle.api.bus.internal.ChoiceQuestion;
import dev.rekindle.api.bus.internal.RepositoryLook;
import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.BackupSource;
import dev.rekindle.api.restore.ChosenBackup;
import dev.rekindle.api.restore.Fill;
import dev.rekindle.api.restore.FillDataBuilder;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.Destination;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.ops.internal.BackupChoices;
import dev.rekindle.ops.plan.internal.StatefulSetClaims;
import dev.rekindle.ops.plan.internal.claims.PodClaims;
import dev.rekindle.ops.plan.internal.claims.Siblings;
import dev.rekindle.ops.plan.internal.claims.Wish;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the data for one Pod's claims. It creates no claim and no Restore, so the dry run calls it too. */
record DataChoice(Surroundings around, PodClaims group, Wish wish) {

    /** Gives the Pod's entry with its data. */
    Step<Fill> choose() {
        if (group.owner() instanceof PodClaims.Owner.OfStatefulSet set) {
            Siblings siblings = new Siblings(set.workload(), group, around.fills(), around.generation());
            return Step.of(siblings.place()).then(place -> inPlace(place, siblings));
        }
        return sharedChoice()
                .then(chosen -> group.owner() instanceof PodClaims.Owner.OfCluster part
                        ? KubeBlocksCluster.read(around, part.cluster(), wish, chosen)
                                .then(cluster -> cluster.dataFor(group, part, chosen))
                        : withVolumes(chosen))
                .map(group.newFill()::withData);
    }

    private Step<Fill> inPlace(Siblings.Place place, Siblings siblings) {
        if (place instanceof Siblings.Place.Peer peer) {
            return asPeerOf(peer.first()).map(group.newFill()::withData);
        }
        return place instanceof Siblings.Place.Latecomer late
                ? asLatecomer(siblings.workload(), late.first()).map(group.newFill()::withData)
                : asFirst(siblings);
    }

    /** Standbys of an empty primary have nothing to be filled with yet. They wait for its first base, as latecomers do. */
    private Step<Fill> asFirst(Siblings siblings) {
        return around.ask(RollbackQuestions.POLICIES, around.database(siblings.workload()))
                .then(this::wishedData)
                .then(this::withVolumes)
                .then(data -> withRole(data, siblings.workload(), Fill.Role.Primary))
                .map(data -> group.newFill()
                        .withData(data.withFirst(true))
                        .withPeers(data.backup() == null && data.role() != null ? List.of() : siblings.peers()));
    }

    private Step<Fill.Data> asPeerOf(Fill first) {
        Fill.Data same = requireNonNull(first.data())
                .withFirst(false)
                .withExplanation("It gets the data that Pod %s got.".formatted(first.pod()));
        return withVolumes(
                same.role() == null ? same : same.withRole(Fill.Role.Standby).withFromPrimary(first.forStandbys()));
    }

    /** The history is started again here for a policy that was created after the first Pod, since its older Backups would not do. */
    private Step<Fill.Data> asLatecomer(StatefulSetClaims workload, Optional<Fill> first) {
        Step<?> history = first.map(Fill::filledAt)
                .filter(any -> !around.mode().isDryRun())
                .<Step<?>>map(at -> around.startHistory(workload, at))
                .orElseGet(Step::proceed);
        return history.then(() -> around.ask(RollbackQuestions.POLICIES, around.database(workload)))
                .decide(policies -> policyOfLatecomer(workload, policies))
                .then(policy -> chosen(policy, null, Destination.Form.NEW_REPLICAS))
                .then(this::withVolumes)
                .then(data -> withRole(data, workload, Fill.Role.Standby));
    }

    private Verdict<RestoreSpec.BackupRef> policyOfLatecomer(StatefulSetClaims workload, List<String> policies) {
        String here = around.pass().namespace();
        if (wish.backup().namespace().equals(here)
                && policies.contains(requireNonNullElse(wish.backup().policyName(), ""))) {
            return Verdict.go(new RestoreSpec.BackupRef(
                    null, here, wish.backup().sourceTargetName(), wish.backup().policyName(), null, null));
        }
        return policies.stream()
                .findFirst()
                .map(policy -> Verdict.go(new RestoreSpec.BackupRef(null, here, null, policy, null, null)))
                .orElseGet(() -> Verdict.waitFor(
                        Reason.BackupNotFound,
                        "Pod %s joins a database that is running, so it needs a Backup of that database as it is now, and no BackupPolicy backs StatefulSet %s up. Create one, and take a base Backup."
                                .formatted(group.pod(), workload.name())));
    }

    /** Pods outside a StatefulSet take the moment of any Pod of their workload that is being restored. Only the first of them chooses. */
    private Step<Fill.Data> sharedChoice() {
        boolean ofCluster = group.owner() instanceof PodClaims.Owner.OfCluster;
        Optional<Fill.Data> pinned = around.fills().stream()
                .filter(fill ->
                        fill.workload().equals(group.workload()) && (ofCluster || fill.phase() != Fill.Phase.Bound))
                .flatMap(fill -> Stream.ofNullable(fill.data()))
                .filter(data -> data.generation() == around.generation())
                .findFirst();
        Optional<Fill.Data> handedOver = around.fills().stream()
                .filter(fill -> ofCluster
                        && fill.workload().equals(group.workload())
                        && fill.phase().compareTo(Fill.Phase.HandingOver) >= 0)
                .flatMap(fill -> Stream.ofNullable(fill.data()))
                .findFirst();
        return pinned.map(Step::go).or(() -> handedOver.map(this::sameAs)).orElseGet(this::wishedData);
    }

    /** The BackupSource has changed since a part of the Cluster got its volumes. The rest must still get the same moment. */
    private Step<Fill.Data> sameAs(Fill.Data earlier) {
        String backup = requireNonNull(requireNonNull(earlier.backup()).name());
        Optional<Instant> time = RestoreTime.momentIn(wish.time());
        boolean differs = !requireNonNullElse(wish.backup().name(), backup).equals(backup)
                || (time.isPresent() && !time.equals(RestoreTime.momentIn(earlier.restoreTime())));
        return differs
                ? Step.refuse(Reason.InvalidSpec.because(
                        "A part of %s holds Backup %s already, and the BackupSource now asks for other data. Change that back, or create the Cluster again."
                                .formatted(group.workload(), backup)))
                : Step.go(earlier.withGeneration(around.generation()));
    }

    /** Gives what the BackupSource asks for, once the repository has been looked into. */
    private Step<Fill.Data> wishedData() {
        return Step.unless(BackupChoices.objection(wish.backup(), wish.time()))
                .then(this::look)
                .then(this::after);
    }

    private boolean startsEmpty() {
        return around.source().getSpec().whenNoBackup() == BackupSource.WhenNoBackup.StartEmpty;
    }

    private Step<RepositoryLook.Result> look() {
        String policy = wish.backup().policyName();
        if (policy == null || !wish.backup().namespace().equals(around.pass().namespace())) {
            return Step.go(new RepositoryLook.Result.NotLooked(Reason.UnsupportedField.because(
                    "StartEmpty works only with a policy of the BackupSource's own namespace. Remove it.")));
        }
        return around.ask(
                RepositoryLook.ADDRESS,
                new RepositoryLook(around.pass().waiter(), policy, group.uids().values() + "/" + around.generation()));
    }

    private Step<Fill.Data> after(RepositoryLook.Result result) {
        if (result instanceof RepositoryLook.Result.Empty empty) {
            return startsEmpty()
                    ? Step.go(data().role(empty.knowsRoles() ? Fill.Role.Primary : null)
                            .explanation("The repository holds nothing of policy %s, and whenNoBackup is StartEmpty."
                                    .formatted(wish.backup().policyName()))
                            .build())
                    : Step.waitFor(Reason.BackupNotFound.because(
                            "The repository holds nothing of policy %s. Check its bucket and pathPrefix. For a new database, set whenNoBackup to StartEmpty."
                                    .formatted(wish.backup().policyName())));
        }
        Destination.Form form = group.owner() instanceof PodClaims.Owner.OfCluster
                ? Destination.Form.NEW_CLUSTER
                : Destination.Form.CLAIMS;
        Step<Fill.Data> chosen = chosen(wish.backup(), wish.time(), form);
        if (result instanceof RepositoryLook.Result.NotLooked skipped) {
            return chosen.onObstacle(problem ->
                    Step.waitFor(startsEmpty() && problem.reason() == Reason.BackupNotFound ? skipped.why() : problem));
        }
        List<String> warnings = ((RepositoryLook.Result.Registered) result).warnings();
        return chosen.map(data -> data.withExplanation(String.join(
                " ",
                Stream.concat(Stream.of(data.explanation()), warnings.stream()).toList())));
    }

    private FillDataBuilder data() {
        return FillDataBuilder.builder().generation(around.generation());
    }

    private Step<Fill.Data> chosen(RestoreSpec.BackupRef reference, @Nullable String time, Destination.Form form) {
        Set<String> volumes = group.owner() instanceof PodClaims.Owner.OfStatefulSet
                ? Optional.ofNullable(around.source().getSpec().volumeSource())
                        .map(Set::of)
                        .orElse(group.claims().keySet())
                : Set.of();
        return BackupChoices.ask(
                        around.pass(),
                        List.of(new BackupChoices.Source(reference, time, new Destination(form, volumes))))
                .map(choices -> pinned(reference, time, choices));
    }

    private Fill.Data pinned(RestoreSpec.BackupRef reference, @Nullable String time, BackupChoices choices) {
        ChosenBackup choice = choices.answers().stream()
                .map(ChoiceQuestion.Answer::choice)
                .findFirst()
                .orElseGet(() -> new ChosenBackup(
                        null,
                        requireNonNull(reference.name()),
                        RestoreTime.momentIn(time).map(Instant::toString).orElse(null),
                        "The Backup is named."));
        return data().backup(new RestoreSpec.BackupRef(
                        choice.backupName(), reference.namespace(), reference.sourceTargetName()))
                .restoreTime(choice.restoreTime())
                .explanation(String.join(
                        " ",
                        Stream.concat(Stream.of(choice.explanation()), choices.warnings().stream())
                                .toList()))
                .build();
    }

    private Step<Fill.Data> withVolumes(Fill.Data data) {
        RestoreSpec.BackupRef backup = data.backup();
        return backup == null
                ? Step.go(data)
                : around.ask(
                                Address.DESCRIBE_BACKUP,
                                new BackupQuestion(around.pass().waiter(), backup.key()))
                        .decide(contents -> Siblings.volumes(
                                group,
                                requireNonNull(backup.name()),
                                contents.volumes(),
                                around.source().getSpec().volumeSource()))
                        .map(data::withVolumes);
    }

    private Step<Fill.Data> withRole(Fill.Data data, StatefulSetClaims workload, Fill.Role role) {
        return data.backup() == null
                ? Step.go(data)
                : around.ask(
                                RollbackQuestions.ORIGIN,
                                new RollbackQuestions.OriginQuestion(around.database(workload), data.backup()))
                        .map(origin -> origin.knowsRoles()
                                        && (role == Fill.Role.Standby || origin.oneCopy() || wish.sourcePod() != null)
                                ? data.withRole(role)
                                : data);
    }
}
