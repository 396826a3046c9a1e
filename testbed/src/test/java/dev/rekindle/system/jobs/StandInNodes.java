package dev.rekindle.system.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.testbed.Space;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Nodes without a kubelet, beside the real scheduler and controllers. A taint keeps other tests' Pods away. This class
 * stands in for the kubelets: a Job's Pod succeeds at once, and any other Pod becomes Ready. No container runs.
 */
final class StandInNodes implements AutoCloseable {
    /** The key of the Nodes' taint and of their label. The value is the namespace's name. */
    static final String POOL = "rekindle.dev/stand-in";

    static final String TOLERATION = "{key: " + POOL + ", value: '%{namespace}'}";

    /** While this is set, the Pods of Jobs keep running. */
    volatile boolean slow;

    final List<String> names = new ArrayList<>();
    private final Space space;
    private final ScheduledExecutorService kubelets = Executors.newSingleThreadScheduledExecutor();
    private final List<Future<?>> loops;

    /** Adds one Node for each number of processors. The scheduler prefers the largest. */
    StandInNodes(Space space, int... processors) {
        this.space = space;
        for (int count : processors) {
            String name = space.name() + "-" + names.size();
            names.add(name);
            space.apply(
                    "{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %1$s, %s: '%%{namespace}'}}, spec: {taints: [{key: %2$s, value: '%%{namespace}', effect: NoSchedule}]}}"
                            .formatted(name, POOL));
            space.setStatus(
                    Kind.NODE,
                    name,
                    "{allocatable: {cpu: '%d', memory: %1$dGi, pods: '50'}, capacity: {cpu: '%1$d', memory: %1$dGi, pods: '50'}}"
                            .formatted(count));
        }
        loops = List.of(
                kubelets.scheduleWithFixedDelay(this::reportReady, 0, 10, TimeUnit.SECONDS),
                kubelets.scheduleWithFixedDelay(this::runPods, 0, 300, TimeUnit.MILLISECONDS));
    }

    private void reportReady() {
        String status = "conditions: [{type: Ready, status: 'True', lastHeartbeatTime: '%s'}]".formatted(Instant.now());
        names.forEach(name -> space.setStatus(Kind.NODE, name, status));
    }

    private void runPods() {
        for (Pod pod : space.list(Kind.POD)) {
            try {
                if (names.contains(pod.getSpec().getNodeName())) {
                    run(pod);
                }
            } catch (KubernetesClientException e) {
                if (e.getCode() != 404) {
                    throw e;
                }
            }
        }
    }

    private void run(Pod pod) {
        String name = Meta.name(pod);
        if (Meta.label(pod, "job-name").isPresent() && !slow && !Pods.ended(pod)) {
            space.setStatus(
                    Kind.POD,
                    name,
                    "{phase: Succeeded, containerStatuses: [{name: %s, state: {terminated: {exitCode: 0, message: '{}'}}}]}"
                            .formatted(pod.getSpec().getContainers().get(0).getName()));
        } else if (Meta.terminating(pod)) {
            space.all(Kind.POD).withName(name).withGracePeriod(0).delete();
        } else if ("Pending".equals(pod.getStatus().getPhase())) {
            space.setStatus(
                    Kind.POD, name, "{phase: Running, podIP: 192.0.2.1, conditions: [{type: Ready, status: 'True'}]}");
        }
    }

    @Override
    public void close() {
        // A loop that has thrown has ended, and this reports its exception.
        List<Future<?>> broken = loops.stream().filter(Future::isDone).toList();
        kubelets.shutdownNow();
        names.forEach(name -> space.delete(Kind.NODE, name));
        broken.forEach(loop -> assertThat(loop).succeedsWithin(Duration.ZERO));
    }
}
