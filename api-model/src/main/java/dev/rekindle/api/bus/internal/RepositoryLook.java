package dev.rekindle.api.bus.internal;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Verdict;
import java.util.List;

/**
 * Asks for a fresh look into a policy's repository, and for the import of the policy's Backups that are found there.
 *
 * @param occasion tells one look from another. A result is never given for another occasion
 * @param waiter is woken when the look has ended
 */
public record RepositoryLook(Waiter waiter, String policy, String occasion) {
    /** Ops to the importer. The answer waits while the look runs, and while the repository cannot be read. */
    public static final Address<RepositoryLook, Verdict<Result>> ADDRESS = new Address<>("rekindle.import.look");

    /** What the look has shown. */
    public sealed interface Result {
        /** The policy's Backups are registered, as far as they can be, so a choice among them can be made. */
        record Registered(List<String> warnings) implements Result {}

        /** The repository holds nothing of the policy. */
        record Empty(boolean knowsRoles) implements Result {}

        /** The repository was not looked into, for this reason, so only the Backup objects are known. */
        record NotLooked(Problem why) implements Result {}
    }
}
