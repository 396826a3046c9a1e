package dev.rekindle.ops.plan;

import static dev.rekindle.ops.plan.Verdicts.assertWaits;
import static dev.rekindle.ops.plan.Verdicts.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.NewClusterPlan;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunningTest {
    private static GenericKubernetesResource component(String status) {
        return Json.readYaml(
                "{kind: Component, metadata: {name: shop-db, generation: 2}, status: {%s}}".formatted(status),
                GenericKubernetesResource.class);
    }

    private static NewClusterPlan.Load load(boolean awaitsProvision) {
        return Json.readYaml(
                "{component: db, awaitsProvision: %s}".formatted(awaitsProvision), NewClusterPlan.Load.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            phase: Creating, observedGeneration: 2 | it is Creating.
            phase: Running, observedGeneration: 1  | it is Running, and KubeBlocks has not observed its spec.
            ``                                     | it is new, and KubeBlocks has not observed its spec.
            """)
    void runningCountsOnlyForTheCurrentGeneration(String status, String why) {
        assertWaits(Running.of(component(status)), Reason.WorkloadNotReady, "Component shop-db", why);
        assertWaits(Running.toLoad(load(false), Optional.of(component(status))), Reason.WorkloadNotReady, why);
    }

    @Test
    void postReadyStepsWaitForTheComponentToExist() {
        assertWaits(Running.toLoad(load(false), Optional.empty()), Reason.WorkloadNotReady, "to create component db");
    }

    @Test
    void postReadyStepsWaitForAPostProvisionActionIfThereIsOne() {
        GenericKubernetesResource running = component("phase: Running, observedGeneration: 2");
        assertThat(value(Running.toLoad(load(false), Optional.of(running)))).isSameAs(running);
        assertWaits(
                Running.toLoad(load(true), Optional.of(running)),
                Reason.WorkloadNotReady,
                "postProvision action of Component shop-db");

        running.getMetadata().setAnnotations(Map.of("kubeblocks.io/post-provision-done", "2026-03-05"));
        assertThat(value(Running.toLoad(load(true), Optional.of(running)))).isSameAs(running);
    }
}
