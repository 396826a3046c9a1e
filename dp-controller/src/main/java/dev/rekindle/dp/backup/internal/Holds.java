package dev.rekindle.dp.backup.internal;

import static dev.rekindle.kube.Async.just;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.peer.ReferenceGrant;
import dev.rekindle.dp.backup.plan.internal.Needs;
import dev.rekindle.dp.plan.Consent;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.dp.restore.SourceReader;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Topic;
import dev.rekindle.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * What keeps a Backup from going, as fresh reads show it. An object that cannot be decoded fails the pass if it could
 * need the Backup. Each answer completes the sentence "Its files stay while ...", and that holder's change wakes the pass.
 */
public record Holds(Pass pass, Backup backup, Needs needs) {

    @CheckReturnValue
    public static Uni<Holds> read(Pass pass, Backup backup) {
        return pass.api()
                .listBeyondDoubt(Kind.BACKUP, Query.in(pass.namespace()), other -> mayDependOn(other, backup))
                .chain(all -> Async.found(
                                all.stream().flatMap(other -> Library.actionSetName(other).stream()),
                                name -> pass.api().get(Kind.ACTION_SET, ObjectKey.clusterScoped(name)))
                        .map(actionSets -> new Holds(
                                pass, backup, new Needs(Library.of(pass.namespace(), all, actionSets.values())))));
    }

    private static boolean mayDependOn(JsonNode other, Backup backup) {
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

    /** The Backups of the namespace. */
    public List<Backup> all() {
        return List.copyOf(needs.library().backups().values());
    }

    /** A Backup that builds on it and is unexpired or among the retained, or else a reader. */
    @CheckReturnValue
    public Uni<Optional<String>> any(List<Backup> retained) {
        Set<String> names = retained.stream().map(Backup::name).collect(toSet());
        Optional<Backup> dependent = needs.dependent(backup, pass.now(), other -> names.contains(other.name()));
        dependent.ifPresent(this::note);
        return dependent.isPresent()
                ? just(dependent.map(other -> "Backup %s cannot be restored without it".formatted(other.name())))
                : reader();
    }

    /** A Restore or a request that reads it, or may come to. */
    @CheckReturnValue
    public Uni<Optional<String>> reader() {
        // Noted before the read as well, or a reader that ends just after it would wake nobody.
        Watches caches = pass.kube().watches();
        needs.reader(
                        backup,
                        caches.cache(Kind.RESTORE).all(),
                        caches.cache(Kind.OPS_REQUEST).all())
                .ifPresent(this::note);
        return Uni.combine()
                .all()
                .unis(
                        pass.freshEverywhereBeyondDoubt(Kind.RESTORE, this::mayRead),
                        pass.freshEverywhereBeyondDoubt(Kind.OPS_REQUEST, this::mayRead)
                                .chain(this::accepted))
                .with((restores, requests) -> needs.reader(backup, restores, requests))
                .invoke(reader -> reader.ifPresent(this::note))
                .map(reader ->
                        reader.map(object -> "%s %s reads it".formatted(object.getKind(), ObjectKey.of(object))));
    }

    private boolean mayRead(JsonNode unreadable) {
        String text = unreadable.toString();
        return !unreadable.at("/metadata/finalizers").isEmpty()
                && (text.contains(Meta.uid(backup)) || text.contains(Json.write(backup.name())));
    }

    /** Nothing has checked the consent of a request that is still queued, and a stranger must not be able to pin a Backup. */
    private Uni<List<OpsRequest>> accepted(List<OpsRequest> requests) {
        Predicate<OpsRequest> unchecked = request -> request.status().plan() == null
                && !request.status().ended()
                && !request.getMetadata().getNamespace().equals(pass.namespace())
                && Needs.named(request).anyMatch(named -> named.namespace().equals(pass.namespace()));
        return (requests.stream().anyMatch(unchecked)
                        ? new SourceReader(pass).grantsIn(pass.namespace())
                        : just(List.<ReferenceGrant>of()))
                .map(grants -> requests.stream()
                        .filter(request -> !unchecked.test(request) || hasConsent(request, grants))
                        .toList());
    }

    private boolean hasConsent(OpsRequest request, List<ReferenceGrant> grants) {
        return Needs.named(request)
                .filter(named -> named.namespace().equals(pass.namespace()))
                .allMatch(named -> Consent.toUse(
                                named,
                                Optional.ofNullable(needs.library().backups().get(named.name())),
                                grants,
                                request.getMetadata().getNamespace())
                        .obstacle()
                        .isEmpty());
    }

    private void note(HasMetadata holder) {
        pass.note(Topic.object(Kind.of(holder.getClass()), ObjectKey.of(holder)));
    }
}
