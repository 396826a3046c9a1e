package dev.rekindle.dp.backup.internal;

import static dev.rekindle.kube.Async.done;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.FailureReports;
import dev.rekindle.kube.control.internal.Reconciler;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.CustomResource;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/**
 * The reconciler of one of KubeBlocks' backup kinds. These kinds have no Ready condition, so each shows its trouble in
 * its own way.
 */
public interface StandaloneReconciler<T extends CustomResource<?, S>, S> extends Reconciler<T, S> {
    /** Shows on the object why its pass failed. */
    @CheckReturnValue
    default Uni<?> showProblem(Pass pass, T object, Problem problem) {
        return done();
    }

    /** Shows why the object cannot be decoded. */
    @CheckReturnValue
    default Uni<?> showUndecodable(Pass pass, GenericKubernetesResource object, String cause) {
        if (kind().namespaced()) {
            Events.warning(pass, object, Reason.ApiError.name(), cause);
        } else {
            LoggerFactory.getLogger(StandaloneReconciler.class).warn("{}", cause);
        }
        return done();
    }

    /** Stops work that would otherwise go on by itself, once KubeBlocks' own controller has appeared. */
    @CheckReturnValue
    default Uni<?> yieldToKubeBlocks(Pass pass) {
        return done();
    }

    @Override
    default Uni<?> showFailure(Pass pass, Optional<T> object, Throwable failure) {
        return object.isPresent() ? showProblem(pass, object.get(), FailureReports.problem(failure)) : done();
    }

    /** The pass is not tried again. Only a change can mend the object, and a change brings the next pass. */
    @Override
    default Uni<?> whenUndecodable(Pass pass, Throwable failure) {
        return pass.api()
                .get(kind().untyped(), pass.waiter().key())
                .call(found -> found.isPresent() ? showUndecodable(pass, found.get(), Text.describe(failure)) : done());
    }
}
