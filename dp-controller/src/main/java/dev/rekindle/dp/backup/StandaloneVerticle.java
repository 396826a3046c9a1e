package dev.rekindle.dp.backup;

import dev.rekindle.dp.backup.internal.StandaloneReconciler;
import dev.rekindle.kube.control.ControllerVerticle;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Lifecycle;
import io.fabric8.kubernetes.client.CustomResource;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The controller of a kind that Rekindle reconciles only while KubeBlocks' own controller is absent. */
final class StandaloneVerticle<T extends CustomResource<?, S>, S> extends ControllerVerticle {
    private static final Logger LOG = LoggerFactory.getLogger(StandaloneVerticle.class);
    private static final Next WHILE_YIELDING = new Next.After(Duration.ofSeconds(5));

    private final Rival rival;
    private final StandaloneReconciler<T, S> reconciler;
    private final Lifecycle<T, S> lifecycle;
    private boolean yielding;

    StandaloneVerticle(Kube kube, Rival rival, String name, StandaloneReconciler<T, S> reconciler) {
        super(kube, name, reconciler.kind());
        this.rival = rival;
        this.reconciler = reconciler;
        this.lifecycle = new Lifecycle<>(reconciler);
    }

    @Override
    protected Uni<Next> reconcile(Pass pass) {
        Optional<String> evidence = rival.evidence();
        if (evidence.isPresent() && !yielding) {
            LOG.warn(
                    "{}, so Rekindle leaves every {} to it. Remove --standalone.",
                    evidence.orElseThrow(),
                    reconciler.kind().name());
        }
        yielding = evidence.isPresent();
        return yielding ? reconciler.yieldToKubeBlocks(pass).replaceWith(WHILE_YIELDING) : lifecycle.run(pass);
    }
}
