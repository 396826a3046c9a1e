package dev.rekindle.dispatch.render;

import static dev.rekindle.dispatch.render.Order.env;
import static dev.rekindle.dispatch.render.Order.job;
import static dev.rekindle.dispatch.render.Order.pod;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobSpec;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RestoreJobsTest {
    private final Order order = new Order();

    private static List<String> mounts(PodSpec pod) {
        return pod.getContainers().get(0).getVolumeMounts().stream()
                .map(VolumeMount::getMountPath)
                .toList();
    }

    @Test
    void aPrepareDataJobFollowsTheWorkloadsRulesAndHasNoToken() {
        order.spec =
                "containerResources: {limits: {cpu: '2'}}, prepareDataConfig: {schedulingSpec: {nodeSelector: {disk: ssd}, tolerations: [{key: dedicated}], schedulerName: custom, nodeName: node-7}}";
        Job job = job(order.prepareData());
        PodSpec pod = job.getSpec().getTemplate().getSpec();

        assertThat(job.getSpec().getTemplate().getMetadata().getLabels())
                .containsOnly(
                        entry(Labels.REPOSITORY_CLAIM, "repo"),
                        entry(Labels.RESTORE_UID, "01234567-89ab"),
                        entry(Labels.MANAGED_BY, "rekindle"),
                        entry(Labels.JOB_ROLE, "PrepareData"));
        assertThat(job.getMetadata().getLabels()).containsEntry("app", "db");
        assertThat(Meta.controlledBy(job, "01234567-89ab")).isTrue();
        assertThat(job.getSpec().getBackoffLimit()).isEqualTo(1);
        assertThat(pod.getAutomountServiceAccountToken()).isFalse();
        assertThat(pod.getReadinessGates()).hasSize(1);
        assertThat(pod)
                .extracting(PodSpec::getNodeSelector, PodSpec::getSchedulerName, PodSpec::getNodeName)
                .containsExactly(Map.of("disk", "ssd"), "custom", null);
        assertThat(Json.write(pod.getAffinity())).contains("node-7");
        assertThat(pod.getTolerations()).hasSize(1);
        assertThat(pod.getContainers())
                .extracting(Container::getName, Container::getImage, Container::getArgs)
                .containsExactly(tuple("restore", "tools:v1", List.of("unpack")));
        assertThat(pod.getContainers().get(0).getResources().getLimits()).containsKey("cpu");
        assertThat(mounts(pod)).containsExactly("/backupdata", "/bin/datasafed", "/data");
    }

    @Test
    void withAllowEmptyClaimsTheCommandRunsBare() {
        order.spec = "allowEmptyClaims: true, serviceAccountName: cloud, backoffLimit: 0";
        Job job = job(order.prepareData());
        assertThat(job.getSpec().getTemplate().getSpec().getContainers().get(0).getCommand())
                .containsExactly("unpack");
        assertThat(job.getSpec().getTemplate().getSpec().getAutomountServiceAccountToken())
                .isTrue();
        assertThat(job.getSpec().getBackoffLimit()).isZero();
    }

    @Test
    void aToolRepositoryAndExtrasAreMounted() {
        order.repo = "{spec: {accessMethod: Tool}, status: {toolConfigSecretName: tool-config}}";
        order.backupStatus = "extras: [{name: slot}]";
        assertThat(mounts(pod(order.prepareData())))
                .containsExactly("/etc/datasafed", "/bin/datasafed", "/dp_downward", "/data");
        assertThat(env(order.prepareData())).noneMatch(entry -> entry.startsWith("DATASAFED_LOCAL"));
    }

    @Test
    void aPostReadyJobIsSuspendedIsNotRetriedAndCanJoinItsPod() {
        order.step = "{job: {image: tools, command: [load], runOnTargetPodNode: true}}";
        Job job = job(order.postReady());
        assertThat(job.getSpec())
                .extracting(JobSpec::getSuspend, JobSpec::getBackoffLimit)
                .containsExactly(true, 0);
        assertThat(mounts(job.getSpec().getTemplate().getSpec())).contains("/live");
        assertThat(Json.write(job.getSpec().getTemplate().getSpec())).contains("node-7", "data-db-0", "dedicated");
    }

    @Test
    void d15AnExecStepGetsTheFactsAndItsTimeout() {
        order.step = "{exec: {command: [reload, now], timeout: 1m30s}}";
        PodSpec pod = pod(order.postReady());
        assertThat(String.join(" ", pod.getContainers().get(0).getCommand()))
                .isEqualTo(
                        "kubectl exec --namespace prod db-0 --container db -- env -u DP_TARGET_COMPONENT_SERVICE_VERSION_SELECTOR DP_TARGET_CLUSTER_TOPOLOGY=shared-nothing DP_TARGET_COMPONENT_SERVICE_VERSION=3.3.0 reload now");
        assertThat(pod.getActiveDeadlineSeconds()).isEqualTo(90);

        order.step = "{exec: {command: [reload], container: sidecar}}";
        assertThat(order.postReady().obstacle().orElseThrow().message()).contains("container sidecar", "has only: db");
    }

    @Test
    void d10ChainMembersWithLongAndSimilarNamesGetJobsOfTheirOwn() {
        assertThat(Stream.of("1", "2").map(middle -> {
                    order.planned.backupName("x".repeat(120) + middle + "y".repeat(120));
                    return Meta.name(job(order.prepareData()));
                }))
                .doesNotHaveDuplicates()
                .allMatch(name -> name.length() <= 63 && Names.isValid(name));
    }
}
