package dev.rekindle.deploy;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Json;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.deploy.forecast.Forecast;
import dev.rekindle.deploy.forecast.Forecaster;
import dev.rekindle.kube.DryRun;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.control.Bus;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Leadership;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Preconditions;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Plans a sample Restore in memory. Loading the classes and building the JSON codecs of a first Restore takes a second,
 * which would otherwise hold the event loop.
 */
final class WarmUp {
    private WarmUp() {}

    /** Starts the warm-up on a thread of its own. */
    static CompletableFuture<Forecast> start(Bus bus) {
        return CompletableFuture.supplyAsync(() -> planSample(bus), task -> new Thread(task, "warm-up").start());
    }

    private static Forecast planSample(Bus bus) {
        List<GenericKubernetesResource> objects = sample();
        KubeApi api = new KubeApi(new DryRun(objects, Optional.empty()));
        for (Kind<?> kind :
                List.of(Kind.RESTORE, Kind.JOB, Kind.CLAIM, Kind.POD, Kind.EVENT, Kind.BACKUP, Kind.LEASE)) {
            objects.stream()
                    .filter(kind::describes)
                    .forEach(object -> Json.write(api.decodeOrSkip(kind, Json.MAPPER.valueToTree(object))
                            .orElseThrow()));
        }
        Json.write(new Preconditions("any", "any"));
        Kube kube = Kube.assemble(
                bus, api, new Watches(api, Set.of(), List.of()), Clock.systemUTC(), Leadership.uncontested());
        return new Forecaster(kube, new JobImages("datasafed", "kubectl"), true, Optional.empty())
                .forecast(Json.convert(objects.get(0), Restore.class))
                .await()
                .indefinitely();
    }

    private static List<GenericKubernetesResource> sample() {
        try (InputStream file = requireNonNull(WarmUp.class.getResourceAsStream("warm-up.json"))) {
            return List.of(Json.MAPPER.readValue(file, GenericKubernetesResource[].class));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
