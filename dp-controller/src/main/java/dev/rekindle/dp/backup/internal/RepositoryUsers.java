package dev.rekindle.dp.backup.internal;

import static dev.rekindle.kube.Async.each;
import static java.util.stream.Collectors.groupingBy;

import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.PodSelector;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.stream.Stream;

/** Finds the databases whose BackupPolicies use a repository. */
record RepositoryUsers(Pass pass, BackupRepo repo) {
    /** A policy that names no repository counts too, since its Backups may use any. */
    Uni<List<Pod>> databases() {
        return pass.freshEverywhere(Kind.BACKUP_POLICY)
                .map(policies -> policies.stream()
                        .filter(this::mayUseRepository)
                        .collect(groupingBy(policy -> policy.getMetadata().getNamespace())))
                .chain(byNamespace -> each(byNamespace.entrySet(), entry -> podsOf(entry.getKey(), entry.getValue())))
                .map(lists -> lists.stream().flatMap(List::stream).toList());
    }

    private boolean mayUseRepository(BackupPolicy policy) {
        String named = policy.getSpec().backupRepoName();
        return named == null || named.equals(Meta.name(repo));
    }

    private Uni<List<Pod>> podsOf(String namespace, List<BackupPolicy> policies) {
        List<LabelSelector> selectors = policies.stream()
                .flatMap(policy ->
                        policy.getSpec().backupMethods().stream().flatMap(method -> policy.targetsOf(method).stream()))
                .flatMap(target -> Stream.ofNullable(target.podSelector()))
                .map(PodSelector::labelSelector)
                .distinct()
                .toList();
        return pass.api()
                .list(Kind.POD, Query.in(namespace))
                .map(pods -> selectors.stream()
                        .flatMap(selector -> Pods.matching(selector, pods).stream())
                        .toList());
    }
}
