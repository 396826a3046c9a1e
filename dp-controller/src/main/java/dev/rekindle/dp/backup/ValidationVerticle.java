package dev.rekindle.dp.backup;

import dev.rekindle.api.dataprotection.Availability;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import io.fabric8.kubernetes.client.CustomResource;
import io.smallrye.mutiny.Uni;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/** Says in its status whether an ActionSet or a BackupPolicy can be used. */
final class ValidationVerticle<T extends CustomResource<?, Availability>> extends StandaloneVerticle<T> {
    private final Kind<T> kind;
    private final Function<T, Optional<String>> fault;

    ValidationVerticle(Kube kube, Rival rival, Kind<T> kind, Function<T, Optional<String>> fault) {
        super(kube, rival, kind.plural(), kind);
        this.kind = kind;
        this.fault = fault;
    }

    @Override
    Optional<Next> idle(Pass pass) {
        return kube().watches()
                .cache(kind)
                .get(pass.waiter().key())
                .filter(cached -> cached.getStatus() != null
                        && Objects.equals(
                                cached.getStatus().observedGeneration(),
                                cached.getMetadata().getGeneration()))
                .map(current -> Next.ON_CHANGE);
    }

    @Override
    Uni<Next> look(Pass pass, T object) {
        return Records.saveStatus(pass, kind, object, Availability.of(object, fault.apply(object)))
                .replaceWith(Next.ON_CHANGE);
    }
}
