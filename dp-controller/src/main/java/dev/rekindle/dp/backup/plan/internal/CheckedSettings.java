package dev.rekindle.dp.backup.plan.internal;

import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.Condition;
import java.util.List;
import java.util.Optional;

/**
 * Identifies one version of a BackupRepo's settings, credentials included, and records in the conditions which version
 * was checked. KubeBlocks' CRD would drop a status field that it does not know, so the digest is the reason of a
 * condition of its own.
 *
 * @param digest too short to give the credentials away
 */
public record CheckedSettings(String repoName, String digest) {
    /** The condition that holds the result of the check. */
    public static final String RESULT = "PreCheckPassed";

    /** The condition whose reason says which settings {@link #RESULT} is about. */
    private static final String SETTINGS = "PreCheckSettings";

    public static CheckedSettings of(BackupRepo repo, String configuration) {
        return new CheckedSettings(
                Meta.name(repo),
                Names.digest(Meta.uid(repo) + repo.getMetadata().getGeneration() + configuration)
                        .substring(0, 6));
    }

    /** The name of the Job that checks these settings. */
    public String jobName() {
        return Names.fit("check-" + repoName + "-" + digest);
    }

    /** Gives the result on record, if it is about these settings. */
    public Optional<Condition> resultIn(List<Condition> conditions) {
        Optional<Condition> settings = Conditions.find(conditions, SETTINGS);
        // A status that release 77490fa wrote has no such condition, and names the Job only in the result's message.
        return Conditions.find(conditions, RESULT)
                .filter(result -> settings.isPresent()
                        ? settings.get().getReason().equals(reason())
                        : result.getMessage().contains(jobName()));
    }

    /** Records that the result in the conditions is about these settings. */
    public Conditions recordIn(Conditions conditions) {
        return conditions.met(
                SETTINGS, reason(), "%s is about the settings that Job %s checks.".formatted(RESULT, jobName()));
    }

    private String reason() {
        return "Digest_" + digest;
    }
}
