package dev.rekindle.dp.backup.internal;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.dataprotection.Availability;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Outcome;
import dev.rekindle.kube.control.internal.Trimmed;
import io.fabric8.kubernetes.client.CustomResource;
import io.smallrye.mutiny.Uni;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/**
 * Says in the status of an ActionSet or a BackupPolicy whether it can be used.
 *
 * @param fault finds what is wrong with an object
 */
public record ValidationReconciler<T extends CustomResource<?, Availability>>(
        Kind<T> kind, Function<T, Optional<String>> fault) implements StandaloneReconciler<T, Availability> {
    @Override
    public Optional<Uni<Next>> withoutReading(Pass pass) {
        return new Caches(pass)
                .peekOwn(kind)
                .map(Trimmed::keptFields)
                .filter(this::isValidated)
                .map(validated -> just(Next.ON_CHANGE));
    }

    private boolean isValidated(T object) {
        return object.getStatus() != null
                && Objects.equals(
                        object.getStatus().observedGeneration(),
                        object.getMetadata().getGeneration());
    }

    @Override
    public Uni<Outcome<Availability>> advance(Pass pass, T object) {
        return just(Outcome.save(Availability.of(object, fault.apply(object))));
    }
}
