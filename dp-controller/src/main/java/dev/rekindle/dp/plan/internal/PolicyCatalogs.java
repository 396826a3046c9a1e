package dev.rekindle.dp.plan.internal;

import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.kube.model.Meta;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Splits many Backups into a small catalog for each policy, so that a survey need not compare every log with every
 * Backup of its namespace. Each catalog answers for its policy as the whole namespace's would.
 */
public final class PolicyCatalogs {

    /** A label and its value within a namespace, which a base must share with its log. */
    private record Trait(String namespace, String label, String value) {}

    private final Map<ObjectKey, List<Backup>> byPolicy = new HashMap<>();
    private final Map<Trait, Set<ObjectKey>> policiesWith = new HashMap<>();
    /** For each policy, the traits that a base of one of its Backups must have. */
    private final Map<ObjectKey, Set<Trait>> required = new HashMap<>();

    private final Map<String, ActionSet> actionSets;

    public PolicyCatalogs(List<Backup> backups, List<ActionSet> actionSets) {
        this.actionSets = Library.of("", List.of(), actionSets).actionSets();
        for (Backup backup : backups) {
            ObjectKey policy = ObjectKey.of(backup).sibling(backup.getSpec().backupPolicyName());
            byPolicy.computeIfAbsent(policy, unused -> new ArrayList<>()).add(backup);
            List<Trait> traits = traitsOf(backup);
            required.computeIfAbsent(policy, unused -> new HashSet<>()).add(traits.get(0));
            traits.forEach(trait -> policiesWith
                    .computeIfAbsent(trait, unused -> new HashSet<>())
                    .add(policy));
        }
    }

    /** The first trait is one that {@link BaseRules} requires of every base of this Backup. */
    private static List<Trait> traitsOf(Backup backup) {
        String namespace = backup.getMetadata().getNamespace();
        List<Trait> traits = new ArrayList<>();
        for (String label : BaseRules.IDENTITY_LABELS) {
            Meta.label(backup, label).ifPresent(value -> traits.add(new Trait(namespace, label, value)));
        }
        traits.add(new Trait(namespace, Labels.BACKUP_POLICY, BaseRules.policy(backup)));
        return traits;
    }

    /** The policy's own Backups, and those of every policy that could give one of its logs a base. */
    public BackupCatalog of(ObjectKey policy) {
        Stream<ObjectKey> related = required.getOrDefault(policy, Set.of()).stream()
                .flatMap(trait -> policiesWith.getOrDefault(trait, Set.of()).stream());
        Map<String, Backup> backups = related.distinct()
                .flatMap(key -> byPolicy.getOrDefault(key, List.of()).stream())
                .collect(toMap(Backup::name, backup -> backup, (one, same) -> one));
        return new BackupCatalog(new Library(backups, actionSets));
    }
}
