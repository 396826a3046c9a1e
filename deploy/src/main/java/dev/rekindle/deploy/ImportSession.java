package dev.rekindle.deploy;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.connection.internal.PodExec;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.JobImages;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * The cluster as {@code rekindle import} uses it: in one namespace, with the user's own rights. Every call blocks.
 *
 * @param pass for the code that the import shares with the operator. Its caches are empty
 * @param patience how long any one wait may last
 * @param progress where the user is told what the command waits for
 */
record ImportSession(
        ClusterConnection connection, PodExec exec, Pass pass, JobImages images, Duration patience, Terminal progress) {

    private static final Duration POLL = Duration.ofMillis(300);

    /** A shorter wait is not worth a line. */
    private static final Duration QUIET = Duration.ofSeconds(10);

    KubeApi api() {
        return connection.api();
    }

    static Pass passIn(String namespace, ClusterConnection connection) {
        return Kube.assemble(connection.vertx(), connection.api(), Set.of(), Clock.systemUTC())
                .passFor(new Waiter("import", new ObjectKey(namespace, "import")));
    }

    String namespace() {
        return pass.namespace();
    }

    <T extends HasMetadata> Optional<T> get(Kind<T> kind, String name) {
        return connection.await(() -> api().get(kind, new ObjectKey(kind.namespaced() ? namespace() : "", name)));
    }

    <T extends HasMetadata> List<T> list(Kind<T> kind) {
        return connection.await(() -> api().list(kind, Query.in(namespace())));
    }

    /** Repeats the check until it goes ahead. A refusal, or a wait that lasts too long, ends the command. */
    <T> T until(Supplier<Verdict<T>> check) {
        Instant began = Instant.now();
        Set<Reason> told = new HashSet<>();
        while (true) {
            Verdict<T> verdict = check.get();
            if (verdict instanceof Verdict.Go<T> go) {
                return go.value();
            }
            Problem problem = verdict.obstacle().orElseThrow();
            String message = problem.message();
            Duration waited = Duration.between(began, Instant.now());
            if (verdict instanceof Verdict.Refuse<T> || waited.compareTo(patience) > 0) {
                throw new StartException(
                        (verdict instanceof Verdict.Wait<T> ? "Gave up after %d s. ".formatted(waited.toSeconds()) : "")
                                + message);
            }
            if (waited.compareTo(QUIET) > 0 && told.add(problem.reason())) {
                progress.line(0, message);
            }
            connection.await(() ->
                    Async.from(() -> connection.vertx().timer(POLL.toMillis()).toCompletionStage()));
        }
    }

    /** A part of a name that no other run of the command has. */
    static String uniqueSuffix() {
        return UUID.randomUUID().toString().substring(0, 8);
    }
}
