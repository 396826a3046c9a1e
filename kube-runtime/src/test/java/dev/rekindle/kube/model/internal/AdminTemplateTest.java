package dev.rekindle.kube.model.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.kube.model.JobImages;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSecurityContext;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.Toleration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class AdminTemplateTest {
    private static final ObjectMeta METADATA = Json.readYaml("{name: j, labels: {team: job}}", ObjectMeta.class);

    private static Verdict<AdminTemplate> read(String yaml) {
        return AdminTemplates.read(Json.readYaml(yaml, JsonNode.class));
    }

    private static JobTemplate job(String template, String resources) {
        Verdict<AdminTemplate> admin = read(template);
        assertThat(admin.obstacle()).isEmpty();
        JobImages images =
                new JobImages("datasafed", "kubectl").withPodTemplate(((Verdict.Go<AdminTemplate>) admin).value());
        Container script = JobTemplate.container("restore", "tools", List.of("work"))
                .withResources(resources(resources))
                .build();
        return new JobTemplate(script, images)
                .initContainer(JobTemplate.container("dp-copy-datasafed", "datasafed", List.of("copy"))
                        .build());
    }

    private static PodTemplateSpec podOf(JobTemplate job) {
        return job.build(METADATA, 0).getSpec().getTemplate();
    }

    private static ResourceRequirements resources(String yaml) {
        return Json.readYaml("{" + yaml + "}", ResourceRequirements.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            spec: {toleration: []}                                    | spec.toleration is not a field that the template can set. The fields at that place are: containers, nodeSelector,
            spec: {volumes: []}                                       | spec.volumes is not a field
            spec: {serviceAccountName: admin}                         | spec.serviceAccountName is not a field
            spec: {containers: [{name: '*', env: []}]}                | spec.containers[0].env is not a field
            spec: {containers: [{name: '*', image: other}]}           | spec.containers[0].image is not a field
            spec: {securityContext: {runAsUsr: 1}}                    | spec.securityContext.runAsUsr is not a field
            spec: {tolerations: all}                                  | spec.tolerations has the wrong type
            [a]                                                       | The document has the wrong type
            spec: {containers: [{name: proxy}]}                       | the template cannot add a container
            spec: {containers: [{name: check}, {name: check}]}        | "check" twice
            spec: {tolerations: [{operator: Exists, value: x}]}       | Exists without a value
            spec: {tolerations: [{key: a, effect: NoShedule}]}        | NoShedule
            spec: {priorityClassName: Very High}                      | no PriorityClass's name
            spec: {nodeSelector: {'a b': c}}                          | "a b", which Kubernetes does not accept as a key
            metadata: {labels: {team: a b}}                           | "team", whose value Kubernetes does not accept
            metadata: {labels: {rekindle.dev/restore-uid: x}}         | identifies a Job
            metadata: {annotations: {rekindle.dev/receipt: x}}        | identifies a Job
            spec: {containers: [{name: '*', resources: {limits: {memory: 1GB}}}]}                  | "memory: 1GB" is not a resource with a quantity
            spec: {containers: [{name: '*', resources: {limits: {ram: 1Gi}}}]}                     | "ram: 1Gi" is not a resource
            spec: {containers: [{name: '*', resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]}   | the request for cpu is above its limit
            """)
    void aFaultIsNamedByItsPlace(String yaml, String words) {
        assertThat(read(yaml).obstacle().orElseThrow().message()).contains(words);
    }

    @Test
    void theTemplateAddsToThePodAndReplacesNothingOfTheJobs() {
        PodTemplateSpec pod = podOf(job("""
                metadata: {labels: {team: admin, cost: db}, annotations: {note: admin, sidecar.istio.io/inject: 'false'}}
                spec: {tolerations: [{key: admin}], nodeSelector: {pool: jobs}, priorityClassName: high}
                """, "")
                .tolerations(List.of(Json.readYaml("key: database", Toleration.class)))
                .podAnnotations(Map.of("note", "job")));

        assertThat(pod.getMetadata().getLabels()).isEqualTo(Map.of("team", "job", "cost", "db"));
        assertThat(pod.getMetadata().getAnnotations())
                .isEqualTo(Map.of("note", "job", "sidecar.istio.io/inject", "false"));
        assertThat(pod.getSpec().getTolerations())
                .extracting(Toleration::getKey)
                .containsExactly("database", "admin");
        assertThat(pod.getSpec().getNodeSelector()).isEqualTo(Map.of("pool", "jobs"));
        assertThat(pod.getSpec().getPriorityClassName()).isEqualTo("high");
    }

    @Test
    void theTemplateDoesNotMoveAJobWhosePlaceIsDecided() {
        String template = "spec: {tolerations: [{key: admin}], nodeSelector: {pool: jobs}}";
        PodSpec ofWorkload = podOf(job(template, "").placedByWorkloadAlone()).getSpec();
        PodSpec pinned = podOf(
                        job(template, "").scheduling(Json.readYaml("nodeName: n1", PrepareDataConfig.Scheduling.class)))
                .getSpec();

        assertThat(ofWorkload.getNodeSelector()).isEmpty();
        assertThat(ofWorkload.getTolerations()).isEmpty();
        assertThat(pinned.getNodeSelector()).isEmpty();
        assertThat(pinned.getTolerations()).hasSize(1);
    }

    @Test
    void withoutATemplateEveryContainerHasRequestsAndOnlyOurOwnHaveLimits() {
        PodSpec pod = podOf(job("{}", "")).getSpec();

        assertThat(pod.getContainers().get(0).getResources())
                .isEqualTo(resources("requests: {cpu: 50m, memory: 64Mi}"));
        assertThat(pod.getInitContainers().get(0).getResources())
                .isEqualTo(resources("requests: {cpu: 50m, memory: 64Mi}, limits: {cpu: 500m, memory: 512Mi}"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            limits: {}               | requests: {cpu: 200m}, limits: {cpu: 1, memory: 2Gi}
            limits: {cpu: 4}         | limits: {cpu: 4, memory: 2Gi}
            requests: {memory: 8Gi}  | requests: {cpu: 200m, memory: 8Gi}, limits: {cpu: 1, memory: 8Gi}
            """)
    void aRequestsResourcesOutrankTheNamedContainersAndThoseOutrankTheStars(String ofRequest, String expected) {
        String template = """
                spec:
                  containers:
                    - {name: '*', resources: {requests: {cpu: 200m}, limits: {cpu: 1, memory: 1Gi}}}
                    - {name: restore, resources: {limits: {memory: 2Gi}}}
                """;

        assertThat(podOf(job(template, ofRequest))
                        .getSpec()
                        .getContainers()
                        .get(0)
                        .getResources())
                .isEqualTo(resources(expected));
    }

    @Test
    void aTemplateThatForbidsRootTakesTheRootUserAway() {
        PodSpec pod = podOf(job(
                        "spec: {securityContext: {runAsNonRoot: true}, containers: [{name: '*', securityContext: {readOnlyRootFilesystem: true}}]}",
                        ""))
                .getSpec();

        assertThat(Json.write(pod.getSecurityContext())).isEqualTo("{\"runAsNonRoot\":true}");
        assertThat(List.of(pod.getContainers().get(0), pod.getInitContainers().get(0)))
                .allMatch(container -> container.getSecurityContext().getReadOnlyRootFilesystem());
    }

    @Test
    void aChangedTemplateChangesTheFingerprint() {
        assertThat(job("spec: {priorityClassName: high}", "").fingerprint())
                .isNotEqualTo(job("{}", "").fingerprint());
    }

    @Test
    void aTemplatesUserYieldsToADatabasesAndItsGroupStaysOffARunningDatabasesVolumes() {
        String template =
                "spec: {securityContext: {runAsUser: 1000, fsGroup: 1000}, containers: [{name: '*', securityContext: {runAsUser: 1000}}]}";
        PodSpec ofDatabase =
                podOf(job(template, "").runAs(new RunAs(999L, null, 26L))).getSpec();
        JobTemplate beside = job(template, "").runAs(RunAs.NOBODY);
        beside.shareVolumesOf(Json.readYaml("{metadata: {name: db}, spec: {nodeName: n1}}", Pod.class), List.of());

        assertThat(Json.write(ofDatabase))
                .contains("\"runAsUser\":999", "\"fsGroup\":26")
                .doesNotContain("1000");
        assertThat(podOf(beside).getSpec().getSecurityContext())
                .extracting(PodSecurityContext::getRunAsUser, PodSecurityContext::getFsGroup)
                .containsExactly(1000L, null);
    }
}
