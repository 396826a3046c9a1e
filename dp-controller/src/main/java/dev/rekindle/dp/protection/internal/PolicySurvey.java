package dev.rekindle.dp.protection.internal;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.dp.plan.internal.PolicyCatalogs;
import dev.rekindle.kube.model.Meta;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Judges every policy that has a BackupPolicy, a BackupSchedule or a Backup. Its cost grows with the number of objects. */
public record PolicySurvey(
        List<Backup> backups,
        List<BackupPolicy> policies,
        List<BackupSchedule> schedules,
        List<ActionSet> actionSets,
        List<BackupRepo> repos) {

    public Set<ObjectKey> keys() {
        return Stream.of(
                        backups.stream().map(PolicySurvey::policyOf),
                        policies.stream().map(ObjectKey::of),
                        schedules.stream().map(PolicySurvey::policyOf))
                .flatMap(keys -> keys)
                .collect(toSet());
    }

    private static ObjectKey policyOf(Backup backup) {
        return ObjectKey.of(backup).sibling(backup.getSpec().backupPolicyName());
    }

    private static ObjectKey policyOf(BackupSchedule schedule) {
        return ObjectKey.of(schedule).sibling(schedule.getSpec().backupPolicyName());
    }

    /** Gives the wanted policies, in no particular order. */
    public List<PolicyState> states(Predicate<ObjectKey> wanted, Instant now) {
        PolicyCatalogs catalogs = new PolicyCatalogs(backups, actionSets);
        Map<ObjectKey, BackupPolicy> policyByKey =
                policies.stream().collect(toMap(ObjectKey::of, policy -> policy, (one, same) -> one));
        Map<ObjectKey, List<BackupSchedule>> schedulesByPolicy =
                schedules.stream().collect(groupingBy(PolicySurvey::policyOf));
        Map<String, BackupRepo> repoByName =
                repos.stream().collect(toMap(Meta::name, repo -> repo, (one, same) -> one));
        return keys().stream()
                .filter(wanted)
                .map(key -> new PolicyState(
                        key,
                        Optional.ofNullable(policyByKey.get(key)),
                        schedulesByPolicy.getOrDefault(key, List.of()),
                        catalogs.of(key),
                        repoByName,
                        now))
                .toList();
    }
}
