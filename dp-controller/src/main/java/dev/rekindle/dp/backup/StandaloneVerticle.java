package dev.rekindle.dp.backup;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.UndecodableException;
import dev.rekindle.kube.control.ControllerVerticle;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.FailureReports;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The controller of a kind that is ours only while KubeBlocks is absent. */
abstract class StandaloneVerticle<T extends HasMetadata> extends ControllerVerticle {
    private static final Logger LOG = LoggerFactory.getLogger(StandaloneVerticle.class);

    private final Kind<T> kind;
    private final Rival rival;
    private final FailureReports failures = new FailureReports();
    private boolean yielding;

    StandaloneVerticle(Kube kube, Rival rival, String name, Kind<T> kind) {
        super(kube, name, kind);
        this.kind = kind;
        this.rival = rival;
    }

    /** One look at an object that was just read. */
    abstract Uni<Next> look(Pass pass, T object);

    /** When to look again, if the cache alone shows that there is nothing to do. */
    Optional<Next> idle(Pass pass) {
        return Optional.empty();
    }

    /** Shows on the object why its pass failed. */
    Uni<?> explain(Pass pass, T object, Problem problem) {
        return done();
    }

    /** For an object that cannot be decoded. Only a change can mend it, and a change brings the next pass. */
    Uni<?> explainUnreadable(Pass pass, GenericKubernetesResource object, String cause) {
        if (kind.namespaced()) {
            Events.warning(pass, object, Reason.ApiError.name(), cause);
        } else {
            LOG.warn("{}", cause);
        }
        return done();
    }

    /** Ends work that would otherwise go on by itself. */
    Uni<Void> standBack(Pass pass) {
        return done();
    }

    @Override
    protected final Uni<Next> reconcile(Pass pass) {
        Optional<String> evidence = rival.evidence();
        if (evidence.isPresent() && !yielding) {
            LOG.warn(
                    "{}, so Rekindle leaves every {} to it. Remove --standalone.", evidence.orElseThrow(), kind.name());
        }
        yielding = evidence.isPresent();
        if (yielding) {
            return standBack(pass).replaceWith(new Next.After(Duration.ofSeconds(5)));
        }
        return idle(pass)
                .map(Async::just)
                .orElseGet(() -> read(pass)
                        .chain(found -> found.map(object -> lookOrExplain(pass, object))
                                .orElseGet(() -> just(Next.ON_CHANGE))));
    }

    /** Empty if the object is gone, or cannot be decoded. */
    private Uni<Optional<T>> read(Pass pass) {
        return pass.api()
                .get(kind, pass.waiter().key())
                .onFailure(UndecodableException.class)
                .recoverWithUni(unreadable -> pass.api()
                        .get(kind.untyped(), pass.waiter().key())
                        .call(found -> found.<Uni<?>>map(
                                        object -> explainUnreadable(pass, object, Text.describe(unreadable)))
                                .orElseGet(Async::done))
                        .replaceWith(Optional.<T>empty()));
    }

    private Uni<Next> lookOrExplain(Pass pass, T object) {
        return look(pass, object)
                .onFailure()
                .call(failure ->
                        failures.show(pass, failure, () -> explain(pass, object, FailureReports.problem(failure))));
    }
}
