package dev.rekindle.kube.control.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.kube.Async.just;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.PodSelector;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Selectors;
import dev.rekindle.kube.model.internal.ExpectedPods;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads the Pods that a Backup or a postReady step chooses from. */
public final class TargetPods {
    private TargetPods() {}

    /** All Pods of the namespace, once each selector that asks for every Pod of a workload would get them all. */
    @CheckReturnValue
    public static Step<List<Pod>> read(Pass pass, List<PodSelector> selectors) {
        List<LabelSelector> ofAllPods = selectors.stream()
                .filter(PodSelector::selectsAll)
                .map(PodSelector::labelSelector)
                .toList();
        List<LabelSelector> ofWorkloads = ofAllPods.stream()
                .filter(selector -> !ExpectedPods.namesPods(selector))
                .toList();
        Predicate<JsonNode> selected =
                pod -> ofAllPods.stream().anyMatch(selector -> Selectors.matches(selector, labelsOf(pod)));
        return Step.from(pass.freshListBeyondDoubt(Kind.POD, Query.in(pass.namespace()), selected))
                .then(pods -> awaitMissingPods(pass, ofWorkloads, pods));
    }

    private static Step<List<Pod>> awaitMissingPods(Pass pass, List<LabelSelector> selectors, List<Pod> pods) {
        return selectors.isEmpty()
                ? Step.go(pods)
                : Step.from(workloads(pass, pods)).decide(workloads -> complete(selectors, workloads, pods));
    }

    private static Map<String, String> labelsOf(JsonNode object) {
        return object.at("/metadata/labels")
                .propertyStream()
                .collect(toMap(Map.Entry::getKey, label -> label.getValue().asString("")));
    }

    private static Uni<List<ExpectedPods>> workloads(Pass pass, List<Pod> pods) {
        Query here = Query.in(pass.namespace());
        boolean ofKubeBlocks = pods.stream()
                .anyMatch(pod -> Meta.label(pod, Labels.COMPONENT_NAME).isPresent());
        return Uni.combine()
                .all()
                .unis(
                        pass.freshList(Kind.STATEFUL_SET, here),
                        ofKubeBlocks
                                ? pass.freshList(Kind.COMPONENT, here)
                                : just(List.<GenericKubernetesResource>of()))
                .with((sets, components) -> Stream.concat(
                                sets.stream().map(ExpectedPods::ofStatefulSet),
                                components.stream().map(ExpectedPods::ofComponent))
                        .toList());
    }

    private static Verdict<List<Pod>> complete(
            List<LabelSelector> selectors, List<ExpectedPods> workloads, List<Pod> pods) {
        return selectors.stream()
                .flatMap(
                        selector -> workloads.stream().flatMap(workload -> workload.shortfall(selector, pods).stream()))
                .findFirst()
                .<Verdict<List<Pod>>>map(Verdict.Wait::new)
                .orElseGet(() -> go(pods));
    }
}
