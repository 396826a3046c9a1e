package dev.rekindle.api.bus.internal;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.ChosenBackup;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.Destination;
import dev.rekindle.api.restore.internal.RestoreTime;
import java.util.List;

/** Asks which Backup and moment a reference stands for, on behalf of the waiter's namespace. */
public record ChoiceQuestion(
        Waiter waiter, RestoreSpec.BackupRef reference, RestoreTime time, Destination destination) {

    /** Ops to Restore: which Backup and moment does this policy, or the time {@code latest}, stand for? */
    public static final Address<ChoiceQuestion, Verdict<Answer>> ADDRESS =
            new Address<>("rekindle.restore.choose-backup");

    /** The choice to pin, and the warnings that go into the plan with it. */
    public record Answer(ChosenBackup choice, List<String> warnings) {}
}
