package dev.rekindle.deploy;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.internal.RepositoryLook;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.Repositories;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Answers {@link RepositoryLook}. The imports run on threads of their own, and only their results reach the event loop. */
final class ImportVerticle extends VerticleBase {
    /** For so long a result stands. The next question after that starts another look. */
    private static final Duration FRESH = Duration.ofSeconds(30);

    private static final int MOST_AT_ONCE = 4;

    private final Kube kube;
    private final Optional<PolicyImport> imports;
    private final ExecutorService threads =
            Executors.newFixedThreadPool(MOST_AT_ONCE, new DefaultThreadFactory("import", /* daemon= */ true));

    /** What each look under way has said about its progress. */
    private final Map<RepositoryLook, StringWriter> running = new HashMap<>();

    private final Map<RepositoryLook, Ended> ended = new HashMap<>();

    private record Ended(Verdict<RepositoryLook.Result> verdict, Instant at) {}

    /** Only a standalone operator has imports, since no other may create Backups. */
    ImportVerticle(Kube kube, Optional<PolicyImport> imports) {
        this.kube = kube;
        this.imports = imports;
    }

    @Override
    public Future<?> start() {
        return kube.bus()
                .answer(
                        RepositoryLook.ADDRESS,
                        look -> answer(kube.passFor(look.waiter()), look).verdict());
    }

    private Step<RepositoryLook.Result> answer(Pass pass, RepositoryLook look) {
        if (imports.isEmpty()) {
            return notLooked(
                    Reason.BackupNotFound,
                    "Policy %s has no Backup, and without --standalone the operator does not look into its repository. Run rekindle import, or for a new database take the dataSourceRef off."
                            .formatted(look.policy()));
        }
        return Step.from(pass.fresh(Kind.BACKUP_POLICY, look.policy()))
                .then(policy -> policy.map(found -> ofPolicy(pass, look, found))
                        .orElseGet(() -> withoutPolicy(pass, look.policy())));
    }

    /** Imported Backups may be older than what the repository holds by now, so they alone will not do. */
    private static Step<RepositoryLook.Result> withoutPolicy(Pass pass, String policy) {
        Problem missing = Reason.BackupNotFound.because(
                "Waiting for BackupPolicy %s, which says what repository to look into. Create it, or name a Backup in the BackupSource."
                        .formatted(policy));
        return Step.from(pass.freshList(Kind.BACKUP, Query.in(pass.namespace())))
                .then(backups -> backups.stream().anyMatch(backup -> wasTakenHere(backup, policy))
                        ? Step.go(new RepositoryLook.Result.NotLooked(missing))
                        : Step.waitFor(missing));
    }

    private static boolean wasTakenHere(Backup backup, String policy) {
        return backup.getSpec().backupPolicyName().equals(policy)
                && backup.inPhase(Backup.COMPLETED)
                && Meta.annotation(backup, Labels.IMPORTED).isEmpty();
    }

    /** The look is made even if the namespace has Backups, since another cluster may have stored newer ones. */
    private Step<RepositoryLook.Result> ofPolicy(Pass pass, RepositoryLook look, BackupPolicy policy) {
        return Step.from(pass.freshList(Kind.BACKUP_REPO, Query.in("")))
                .decide(repos -> Repositories.ofPolicy(policy, repos))
                .then(repo -> repo.getSpec().storageProviderRef().equals(BackupRepo.CLAIM_PROVIDER)
                        ? notLooked(
                                Reason.UnsupportedField,
                                "StartEmpty is refused for BackupRepo %s. It keeps the Backups on a claim that goes with the namespace, so an empty repository proves nothing. Use an S3 repository."
                                        .formatted(Meta.name(repo)))
                        : Step.of(resultOf(look, policy, Meta.name(repo))));
    }

    private static Step<RepositoryLook.Result> notLooked(Reason reason, String why) {
        return Step.go(new RepositoryLook.Result.NotLooked(reason.because(why)));
    }

    /** While a look is repeated, the last one's obstacle stays on show. */
    private Verdict<RepositoryLook.Result> resultOf(RepositoryLook look, BackupPolicy policy, String repo) {
        Instant now = kube.clock().instant();
        Optional<Ended> last = Optional.ofNullable(ended.get(look));
        if (last.filter(result -> now.isBefore(result.at().plus(FRESH))).isPresent()) {
            return last.get().verdict();
        }
        StringWriter progress = running.computeIfAbsent(look, unused -> begin(look, policy, repo));
        String latest = progress.toString().lines().reduce("", (earlier, later) -> later);
        return new Verdict.Wait<>(last.flatMap(result -> result.verdict().obstacle())
                .orElseGet(() -> Reason.Importing.because("Looking into BackupRepo %s for the Backups of policy %s. %s"
                        .formatted(repo, look.policy(), latest)
                        .strip())));
    }

    private StringWriter begin(RepositoryLook look, BackupPolicy policy, String repo) {
        StringWriter progress = new StringWriter();
        Future.fromCompletionStage(
                        CompletableFuture.supplyAsync(
                                () -> imports.orElseThrow().run(policy, repo, progress), threads),
                        context)
                .otherwise(failure -> Verdict.waitFor(
                        Reason.ApiError, "The import has failed, and is repeated. " + Text.describe(failure)))
                .onSuccess(verdict -> end(look, verdict));
        return progress;
    }

    private void end(RepositoryLook look, Verdict<RepositoryLook.Result> verdict) {
        Instant now = kube.clock().instant();
        running.remove(look);
        ended.values().removeIf(old -> now.isAfter(old.at().plus(Duration.ofHours(1))));
        ended.put(look, new Ended(verdict, now));
        kube.wake(look.waiter());
    }

    @Override
    public Future<?> stop() {
        threads.shutdownNow();
        return Future.succeededFuture();
    }
}
