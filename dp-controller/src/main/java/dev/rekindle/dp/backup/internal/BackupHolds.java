package dev.rekindle.dp.backup.internal;

import static dev.rekindle.kube.Async.just;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.internal.RequestedBackups;
import dev.rekindle.api.peer.ReferenceGrant;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.dp.plan.Consent;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.dp.plan.internal.BackupReaders;
import dev.rekindle.dp.restore.internal.BackupReader;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Topic;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Finds what keeps a Backup from being deleted. An object that cannot be decoded fails the pass if it could need the
 * Backup. Each answer completes the sentence "Its files stay while ...", and a change of that holder wakes the pass.
 */
record BackupHolds(Pass pass, Backup backup, BackupCatalog catalog) {
    /** How often a held Backup is looked at again. A holder can be in any namespace, and can end by the clock alone. */
    static final Duration RECHECK = Duration.ofSeconds(30);

    /** Reads the Backups of the namespace as of the Backup's last write, and their ActionSets afresh. */
    static Uni<BackupHolds> read(Pass pass, Backup backup) {
        return new OtherBackups(pass, backup)
                .read(other -> mayDependOn(other, backup))
                .chain(all -> withActionSets(pass, all))
                .map(library -> new BackupHolds(pass, backup, new BackupCatalog(library)));
    }

    private static Uni<Library> withActionSets(Pass pass, List<Backup> backups) {
        Stream<String> names = backups.stream().flatMap(backup -> Library.actionSetName(backup).stream());
        return Async.found(names, name -> pass.api().get(Kind.ACTION_SET, ObjectKey.clusterScoped(name)))
                .map(actionSets -> Library.of(pass.namespace(), backups, actionSets.values()));
    }

    /** Whether a Backup that cannot be decoded could need the given Backup. */
    static boolean mayDependOn(JsonNode other, Backup backup) {
        boolean logOfItsPolicy = BackupType.Continuous.name()
                        .equals(other.at("/metadata/labels")
                                .path(Labels.BACKUP_TYPE)
                                .asString(""))
                && backup.getSpec()
                        .backupPolicyName()
                        .equals(other.at("/spec/backupPolicyName").asString(""));
        return logOfItsPolicy
                || (other.at("/status/path").asString("") + "/")
                        .startsWith(backup.status().path() + "/")
                || Stream.of("/status/parentBackupName", "/status/baseBackupName", "/spec/parentBackupName")
                        .anyMatch(field -> backup.name().equals(other.at(field).asString("")));
    }

    /** Finds a Backup that builds on this Backup and is unexpired or among the retained, or else a {@link #reader}. */
    Uni<Optional<String>> dependentOrReader(List<Backup> retained) {
        Set<String> names = retained.stream().map(Backup::name).collect(toSet());
        Optional<Backup> dependent = catalog.dependent(backup, pass.now(), other -> names.contains(other.name()));
        dependent.ifPresent(this::wakeOnChangeOf);
        return dependent.isPresent()
                ? just(Optional.of("Backup %s cannot be restored without it"
                        .formatted(dependent.get().name())))
                : reader();
    }

    /** Finds, by fresh reads, a Restore, an OpsRequest or a drill that reads the Backup or may come to read it. */
    Uni<Optional<String>> reader() {
        // The reader is noted before the fresh read too. Otherwise a reader that ends just after that read would wake
        // no pass.
        cachedReader().ifPresent(this::wakeOnChangeOf);
        Uni<List<OpsRequest>> requests =
                pass.freshEverywhereBeyondDoubt(Kind.OPS_REQUEST, this::mayRead).chain(this::withConsent);
        return Reads.both(
                        pass.freshEverywhereBeyondDoubt(Kind.RESTORE, this::mayRead),
                        requests,
                        (restores, accepted) -> BackupReaders.first(catalog, backup, restores, accepted))
                .chain(reader -> reader.isPresent() ? just(reader) : drill())
                .invoke(reader -> reader.ifPresent(this::wakeOnChangeOf))
                .map(reader ->
                        reader.map(object -> "%s %s reads it".formatted(object.getKind(), ObjectKey.of(object))));
    }

    /** An operator that may not list drills runs none. */
    private Uni<Optional<HasMetadata>> drill() {
        Caches caches = new Caches(pass);
        if (caches.blind(Kind.DRILL)) {
            return Reads.nothing();
        }
        Function<List<RestoreDrill>, Optional<HasMetadata>> first = drills -> drills.stream()
                .filter(drill -> BackupReaders.reads(drill, catalog, backup))
                .findFirst()
                .map(HasMetadata.class::cast);
        first.apply(Trimmed.keptFieldsOf(caches.peekAll(Kind.DRILL))).ifPresent(this::wakeOnChangeOf);
        return pass.freshEverywhere(Kind.DRILL).map(first);
    }

    /** Finds a reader in the caches, which may be behind. */
    private Optional<HasMetadata> cachedReader() {
        Caches caches = new Caches(pass);
        return BackupReaders.first(
                catalog,
                backup,
                Trimmed.keptFieldsOf(caches.peekAll(Kind.RESTORE)),
                Trimmed.keptFieldsOf(caches.peekAll(Kind.OPS_REQUEST)));
    }

    /** Whether a Restore or an OpsRequest that cannot be decoded is still active, and mentions the Backup. */
    private boolean mayRead(JsonNode undecodable) {
        String text = undecodable.toString();
        return !undecodable.at("/metadata/finalizers").isEmpty()
                && (text.contains(Meta.uid(backup))
                        || text.contains(Json.write(backup.name()))
                        || namesItsPolicy(text));
    }

    private boolean namesItsPolicy(String json) {
        String policy = Json.write(backup.getSpec().backupPolicyName());
        return json.contains("\"policyName\":" + policy) || json.contains("\"backupPolicyName\":" + policy);
    }

    /**
     * Drops the requests of other namespaces that lack consent. Nothing has checked the consent of a request without a
     * plan, and a stranger must not be able to hold a Backup.
     */
    private Uni<List<OpsRequest>> withConsent(List<OpsRequest> requests) {
        if (requests.stream().noneMatch(this::isUnchecked)) {
            return just(requests);
        }
        BackupReader reader = new BackupReader(pass);
        List<RestoreSpec.BackupRef> unchecked = requests.stream()
                .filter(this::isUnchecked)
                .flatMap(this::namedHere)
                .toList();
        Stream<String> policies = unchecked.stream().flatMap(named -> policyOf(named).stream());
        Stream<String> backups = unchecked.stream()
                .map(named -> named.key().name())
                .filter(name -> catalog.named(name).isPresent());
        return Uni.combine()
                .all()
                .unis(
                        reader.grantsIn(pass.namespace()),
                        Async.found(
                                policies,
                                name -> reader.readPolicy(ObjectKey.of(backup).sibling(name))),
                        Async.found(
                                backups,
                                name -> pass.api()
                                        .get(Kind.BACKUP, ObjectKey.of(backup).sibling(name))))
                .with(Consents::new)
                .map(consents -> requests.stream()
                        .filter(request -> !isUnchecked(request) || hasConsent(request, consents))
                        .toList());
    }

    private Optional<String> policyOf(RestoreSpec.BackupRef named) {
        return Optional.ofNullable(named.policyName())
                .or(() -> catalog.named(named.key().name())
                        .map(found -> found.getSpec().backupPolicyName()));
    }

    private boolean isUnchecked(OpsRequest request) {
        return request.status().plan() == null
                && !request.status().ended()
                && !request.getMetadata().getNamespace().equals(pass.namespace())
                && namedHere(request).findAny().isPresent();
    }

    /** The objects on which consent can stand. The catalog's Backups may lack their annotations. */
    private record Consents(
            List<ReferenceGrant> grants, Map<String, BackupPolicy> policies, Map<String, Backup> backups) {}

    private boolean hasConsent(OpsRequest request, Consents consents) {
        return namedHere(request)
                .allMatch(named -> objection(
                                named, consents, request.getMetadata().getNamespace())
                        .isEmpty());
    }

    private Optional<Problem> objection(RestoreSpec.BackupRef named, Consents consents, String asker) {
        Optional<BackupPolicy> policy = policyOf(named).map(consents.policies()::get);
        return named.policy().isPresent()
                ? Consent.toChooseFrom(named.policy().orElseThrow(), policy, consents.grants(), asker)
                : Consent.toUse(
                                named.key(),
                                Optional.ofNullable(
                                        consents.backups().get(named.key().name())),
                                policy,
                                consents.grants(),
                                asker)
                        .obstacle();
    }

    private Stream<RestoreSpec.BackupRef> namedHere(OpsRequest request) {
        return RequestedBackups.named(request).stream()
                .filter(named -> named.namespace().equals(pass.namespace()));
    }

    private void wakeOnChangeOf(HasMetadata holder) {
        pass.note(Topic.object(Kind.of(holder.getClass()), ObjectKey.of(holder)));
    }
}
