package dev.rekindle.deploy;

import dev.rekindle.api.bus.internal.RepositoryLook;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.deploy.input.InputException;
import dev.rekindle.dp.importing.internal.ImportSettings;
import dev.rekindle.dp.importing.internal.PolicyHoldings;
import dev.rekindle.dp.importing.internal.StoredFiles;
import dev.rekindle.dp.plan.internal.Roles;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.connection.internal.PodExec;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.JobImages;
import io.fabric8.kubernetes.client.Config;
import java.io.PrintWriter;
import java.io.Writer;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine;

/** The import of one policy's Backups, which the operator runs for a BackupSource. It blocks until it has ended. */
record PolicyImport(Config cluster, JobImages images) {
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    /** Whatever goes wrong is a reason to wait, since a repository that cannot be read must not count as empty. */
    Verdict<RepositoryLook.Result> run(BackupPolicy policy, String repo, Writer progress) {
        try (ClusterConnection connection = new ClusterConnection(Optional.of(cluster));
                PodExec exec = new PodExec(connection.vertx(), cluster)) {
            Pass pass = ImportSession.passIn(policy.getMetadata().getNamespace(), connection);
            return run(
                    new ImportSession(
                            connection,
                            exec,
                            pass,
                            images,
                            PATIENCE,
                            new Terminal(new PrintWriter(progress), CommandLine.Help.Ansi.OFF)),
                    policy,
                    repo);
        } catch (StartException | InputException failure) {
            return Verdict.waitFor(
                    Reason.RepositoryNotReady,
                    "The look into BackupRepo %s has failed, and is repeated. %s"
                            .formatted(repo, failure.getMessage()));
        }
    }

    private static Verdict<RepositoryLook.Result> run(ImportSession session, BackupPolicy policy, String repo) {
        ImportSettings settings = new ImportSettings(
                new ImportAccess(session).toRepository(repo),
                session.namespace(),
                Optional.ofNullable(policy.getSpec().encryptionConfig()),
                /* ignoreSizes= */ false);
        RepositoryScan.Contents contents = new RepositoryScan(
                        session, settings, StoredFiles.rootOf(settings.repo(), session.namespace()))
                .contents(session.list(Kind.BACKUP_POLICY), Optional.empty());
        PolicyHoldings holdings =
                new PolicyHoldings(policy, contents.files(), contents.findings(), session.list(Kind.BACKUP));
        return new ImportRegistration(session, session.progress(), /* dryRun= */ false)
                .firstFailureOf(holdings.usable())
                .map(failure -> Verdict.<RepositoryLook.Result>waitFor(Reason.BackupUnusable, failure))
                .orElseGet(() -> holdings.judge(knowsRoles(session, policy)));
    }

    /** Without its ActionSets, nobody can tell whether the other Pods of an empty database must wait for a base Backup. */
    private static boolean knowsRoles(ImportSession session, BackupPolicy policy) {
        return policy.getSpec().backupMethods().stream()
                .flatMap(method -> Stream.ofNullable(method.actionSetName()))
                .map(name -> session.get(Kind.ACTION_SET, name)
                        .orElseThrow(() -> new StartException(
                                "The policy's ActionSet %s is not installed. Install it.".formatted(name))))
                .anyMatch(Roles::areKnownTo);
    }
}
