package dev.rekindle.dp.plan.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Limits;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.dp.plan.Source;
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
 * The Backups that are needed to restore one Backup: that Backup itself, and its parents or its base Backup.
 *
 * @param members every Backup that is read, oldest first
 * @param links the Backups whose restore scripts run, in order
 */
public record BackupChain(List<Source> members, List<Link> links, List<String> warnings) {
    /** A Backup whose restore scripts run. The scripts are told the names of the base Backup and the ancestors. */
    public record Link(Source source, Optional<Source> base, List<Source> ancestors) {
        public static Link alone(Source source) {
            return new Link(source, Optional.empty(), List.of());
        }
    }

    public static Verdict<BackupChain> of(Source head, Optional<Instant> time, Library library) {
        return of(head, time, library, false);
    }

    /**
     * Finds the chain that ends in {@code head}.
     *
     * @param fillsClaims whether the base Backup of a Continuous Backup must fill volumes, even if the Continuous
     *     Backup itself is loaded into a Pod
     */
    public static Verdict<BackupChain> of(Source head, Optional<Instant> time, Library library, boolean fillsClaims) {
        if (head.type() != BackupType.Continuous && time.isPresent()) {
            return refuse(
                    Reason.RestoreTimeUnreachable,
                    "A restore to %s was asked for, but Backup %s is of type %s and holds one moment only. Name a Continuous Backup, or leave the time out."
                            .formatted(time.get(), head.name(), head.type()));
        }
        return switch (head.type()) {
            case Full, Selective -> go(alone(head));
            case Differential -> differential(head, library);
            case Incremental -> incremental(head, library);
            case Continuous -> PointInTime.chain(head, time, library, fillsClaims);
        };
    }

    static BackupChain alone(Source source) {
        return new BackupChain(List.of(source), List.of(Link.alone(source)), List.of());
    }

    BackupChain followedBy(Link last) {
        return new BackupChain(
                Stream.concat(members.stream(), Stream.of(last.source())).toList(),
                Stream.concat(links.stream(), Stream.of(last)).toList(),
                warnings);
    }

    /** Returns the Backup that was asked for, which is the newest of the chain. */
    public Source head() {
        return members.get(members.size() - 1);
    }

    private static Verdict<BackupChain> differential(Source head, Library library) {
        return findParent(head, head.backup().getSpec().parentBackupName(), library)
                .check(parent -> checkDifferentialParent(head, parent))
                .map(parent -> alone(parent).followedBy(Link.alone(head)));
    }

    private static Optional<Problem> checkDifferentialParent(Source child, Source parent) {
        return parent.type() == BackupType.Full
                ? checkSameHistory(child, parent)
                : badParent(child, parent, "is of type " + parent.type() + ", not Full");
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
            Verdict<Source> next = findParent(child, child.backup().status().parentBackupName(), library)
                    .check(parent -> checkNoCycle(child, parent, seen))
                    .check(parent -> checkIncrementalParent(child, parent));
            if (!(next instanceof Verdict.Go<Source> found)) {
                return next.map(BackupChain::alone);
            }
            seen.add(found.value().name());
            members.addFirst(found.value());
        }
        List<Source> all = List.copyOf(members);
        Link link = new Link(head, Optional.of(all.get(0)), all.subList(1, all.size() - 1));
        return go(new BackupChain(all, List.of(link), List.of()));
    }

    private static Verdict<Source> findParent(Source child, @Nullable String name, Library library) {
        if (name == null || name.isEmpty()) {
            return new Verdict.Refuse<>(broken(child, "it names no parent"));
        }
        Backup parent = library.backups().get(name);
        if (parent == null) {
            return new Verdict.Refuse<>(broken(child, "its parent " + name + " does not exist"));
        }
        if (!parent.inPhase(Backup.COMPLETED)) {
            String phase = requireNonNullElse(parent.status().phase(), "New");
            return new Verdict.Refuse<>(broken(child, "its parent %s is %s, not Completed".formatted(name, phase)));
        }
        return library.source(parent);
    }

    private static Optional<Problem> checkNoCycle(Source child, Source parent, Set<String> seen) {
        return seen.contains(parent.name())
                ? Optional.of(broken(child, "its parents form a cycle at " + parent.name()))
                : Optional.empty();
    }

    private static Optional<Problem> checkIncrementalParent(Source child, Source parent) {
        BackupStatus childStatus = child.backup().status();
        BackupStatus parentStatus = parent.backup().status();
        boolean parentIsFull = parent.type() == BackupType.Full;
        if (!parentIsFull && parent.type() != BackupType.Incremental) {
            return badParent(child, parent, "is of type " + parent.type());
        }
        if (!Objects.equals(childStatus.backupRepoName(), parentStatus.backupRepoName())) {
            return badParent(child, parent, "is in another repository");
        }
        String method = parent.method().name();
        if (!method.equals(
                parentIsFull
                        ? child.method().compatibleMethod()
                        : child.method().name())) {
            return badParent(child, parent, "was taken by method " + method + ", which it cannot build on");
        }
        if (!Objects.equals(
                childStatus.baseBackupName(), parentIsFull ? parent.name() : parentStatus.baseBackupName())) {
            return badParent(child, parent, "does not lead to its base " + childStatus.baseBackupName());
        }
        return checkSameHistory(child, parent);
    }

    /**
     * A Backup records only its parent's name and not its UID, so the parent found may be a later Backup of that name.
     */
    private static Optional<Problem> checkSameHistory(Source child, Source parent) {
        String policy = child.backup().getSpec().backupPolicyName();
        if (!parent.backup().getSpec().backupPolicyName().equals(policy)) {
            return badParent(child, parent, "was taken under another policy");
        }
        Optional<Instant> parentEnd = parent.backup().end();
        Optional<Instant> childEnd = child.backup().end();
        boolean parentEndedFirst =
                parentEnd.isPresent() && childEnd.isPresent() && !childEnd.get().isBefore(parentEnd.get());
        return parentEndedFirst ? Optional.empty() : badParent(child, parent, "is not known to have ended first");
    }

    private static Optional<Problem> badParent(Source child, Source parent, String fault) {
        return Optional.of(broken(child, "its parent " + parent.name() + " " + fault));
    }

    private static Problem broken(Source at, String why) {
        return Reason.ChainBroken.because("The chain is broken at Backup %s: %s. Choose a Backup whose chain is whole."
                .formatted(at.name(), why));
    }
}
