package dev.rekindle.deploy.forecast;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.dp.restore.Planning;
import dev.rekindle.dp.restore.SourceReader;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.ops.AccountKey;
import dev.rekindle.ops.NewClusterPlanning;
import dev.rekindle.ops.plan.Blueprint;
import dev.rekindle.ops.plan.ClusterRestores;
import dev.rekindle.ops.plan.RequestCheck;
import io.smallrye.mutiny.Uni;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The dry run of a request of type Restore. */
record ClusterForecaster(
        Pass pass, OpsRequest request, Optional<AccountKey> key, Function<Restore, Uni<Forecast>> ofRestore) {

    Uni<Forecast> forecast() {
        Forecast start = Forecast.of(request);
        NewClusterPlanning planning = new NewClusterPlanning(
                pass,
                request,
                question -> new SourceReader(pass).describeCluster(question),
                question -> new Planning(pass, question.restore()).rehearse());
        return start.then(
                just(Verdict.unless(RequestCheck.objection(request), request))
                        .chain(ifGo(valid -> planning.blueprint())),
                blueprint -> start.then(
                        planning.plan(blueprint),
                        planned -> accounts(
                                        start.withScaleOut(planned.instances()).withNewCluster(planned.cluster()),
                                        blueprint)
                                .chain(sofar -> restores(sofar, blueprint))));
    }

    private Uni<Forecast> accounts(Forecast sofar, Blueprint blueprint) {
        return key.isEmpty() && !blueprint.accounts().isEmpty()
                ? just(
                        sofar.later(
                                "Whether the operator's key decrypts the Backup's passwords. Give --account-key-secret to check that now."))
                : AccountKey.unlock(key, pass.api(), request, blueprint.accounts())
                        .map(sofar::given);
    }

    private Uni<Forecast> restores(Forecast sofar, Blueprint blueprint) {
        return each(
                        Stream.concat(
                                        blueprint.fillings().stream(),
                                        blueprint.loads().stream()
                                                .map(load -> ClusterRestores.loading(request, load, request)))
                                .toList(),
                        ofRestore)
                .map(all -> sofar.including(all.stream()
                        // No Pod can exist yet, and the request creates this Restore only once one does.
                        .map(one -> one.problem() != null && one.problem().reason() == Reason.TargetPodNotReady
                                ? one.withOutcome(Forecast.Outcome.Run).withProblem(null)
                                : one)
                        .toList()));
    }
}
