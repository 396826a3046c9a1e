package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Limits;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that restoring one Backup takes.
 *
 * @param members every Backup that is read, oldest first
 * @param links those whose scripts run, in order
 */
record BackupChain(List<Source> members, List<Link> links, List<String> warnings) {

    /** A Backup whose scripts run, and the others that they are told about. */
    record Link(Source source, Optional<Source> base, List<Source> ancestors) {}

    static Verdict<BackupChain> of(Source head, Optional<Instant> time, Library library) {
        return of(head, time, library, false);
    }

    /** With {@code fillsClaims}, a log's base must fill volumes even if the log itself is loaded into a Pod. */
    static Verdict<BackupChain> of(Source head, Optional<Instant> time, Library library, boolean fillsClaims) {
        if (head.type() != BackupType.Continuous && time.isPresent()) {
            return refuse(
                    Reason.RestoreTimeUnreachable,
                    "A restore to %s was asked for, but Backup %s is of type %s and holds one moment only. Name a Continuous Backup, or leave the time out."
                            .formatted(time.get(), head.name(), head.type()));
        }
        return switch (head.type()) {
            case Full, Selective -> go(alone(head));
            case Differential ->
                parent(head, head.backup().getSpec().parentBackupName(), library)
                        .then(parent -> (parent.type() == BackupType.Full
                                        ? unrelated(head, parent)
                                        : Optional.of("is of type " + parent.type() + ", not Full"))
                                .map(fault -> BackupChain.<BackupChain>broken(
                                        head, "its parent " + parent.name() + " " + fault))
                                .orElseGet(() ->
                                        go(alone(parent).followedBy(new Link(head, Optional.empty(), List.of())))));
            case Incremental -> incremental(head, library);
            case Continuous -> PointInTime.chain(head, time, library, fillsClaims);
        };
    }

    static BackupChain alone(Source source) {
        return new BackupChain(List.of(source), List.of(new Link(source, Optional.empty(), List.of())), List.of());
    }

    BackupChain followedBy(Link last) {
        return new BackupChain(
                Stream.concat(members.stream(), Stream.of(last.source())).toList(),
                Stream.concat(links.stream(), Stream.of(last)).toList(),
                warnings);
    }

    Source head() {
        return members.get(members.size() - 1);
    }

    private static Verdict<BackupChain> incremental(Source head, Library library) {
        Deque<Source> members = new ArrayDeque<>(List.of(head));
        Set<String> seen = new HashSet<>(Set.of(head.name()));
        while (members.getFirst().type() == BackupType.Incremental) {
            if (members.size() >= Limits.BACKUPS_PER_CHAIN) {
                return refuse(
                        Reason.LimitExceeded,
                        "The chain of Backup %s has more than %d Backups, which is the limit. Restore an earlier one, and take Full Backups more often."
                                .formatted(head.name(), Limits.BACKUPS_PER_CHAIN));
            }
            Source child = members.getFirst();
            Verdict<Source> next = parent(child, child.backup().status().parentBackupName(), library)
                    .then(parent -> (seen.add(parent.name())
                                    ? mismatch(child, parent)
                                    : Optional.of("its parents form a cycle at " + parent.name()))
                            .map(why -> BackupChain.<Source>broken(child, why))
                            .orElseGet(() -> go(parent)));
            if (!(next instanceof Verdict.Go<Source> found)) {
                return next.map(BackupChain::alone);
            }
            members.addFirst(found.value());
        }
        List<Source> all = List.copyOf(members);
        return go(new BackupChain(
                all, List.of(new Link(head, Optional.of(all.get(0)), all.subList(1, all.size() - 1))), List.of()));
    }

    private static Verdict<Source> parent(Source child, @Nullable String name, Library library) {
        if (name == null || name.isEmpty()) {
            return broken(child, "it names no parent");
        }
        Backup parent = library.backups().get(name);
        if (parent == null) {
            return broken(child, "its parent " + name + " does not exist");
        }
        return parent.inPhase(Backup.COMPLETED)
                ? library.source(parent)
                : broken(
                        child,
                        "its parent %s is %s, not Completed"
                                .formatted(
                                        name, requireNonNullElse(parent.status().phase(), "New")));
    }

    private static Optional<String> mismatch(Source child, Source parent) {
        BackupStatus ours = child.backup().status();
        BackupStatus theirs = parent.backup().status();
        boolean full = parent.type() == BackupType.Full;
        String fault = null;
        if (!full && parent.type() != BackupType.Incremental) {
            fault = "is of type " + parent.type();
        } else if (!Objects.equals(ours.backupRepoName(), theirs.backupRepoName())) {
            fault = "is in another repository";
        } else if (!parent.method()
                .name()
                .equals(
                        full
                                ? child.method().compatibleMethod()
                                : child.method().name())) {
            fault = "was taken by method " + parent.method().name() + ", which it cannot build on";
        } else if (!Objects.equals(ours.baseBackupName(), full ? parent.name() : theirs.baseBackupName())) {
            fault = "does not lead to its base " + ours.baseBackupName();
        }
        return Optional.ofNullable(fault)
                .or(() -> unrelated(child, parent))
                .map(text -> "its parent " + parent.name() + " " + text);
    }

    /** A parent is named, not identified, so it may be a later namesake. */
    private static Optional<String> unrelated(Source child, Source parent) {
        if (!parent.backup()
                .getSpec()
                .backupPolicyName()
                .equals(child.backup().getSpec().backupPolicyName())) {
            return Optional.of("was taken under another policy");
        }
        return parent.backup()
                        .end()
                        .flatMap(end -> child.backup().end().filter(later -> !later.isBefore(end)))
                        .isPresent()
                ? Optional.empty()
                : Optional.of("is not known to have ended first");
    }

    private static <T> Verdict<T> broken(Source at, String why) {
        return refuse(
                Reason.ChainBroken,
                "The chain is broken at Backup %s: %s. Choose a Backup whose chain is whole."
                        .formatted(at.name(), why));
    }
}
