package dev.rekindle.kube.model.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.LocalObjectReference;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobTemplateTest {
    private static final JobImages PLAIN = new JobImages("datasafed", "kubectl");
    private static final JobImages CONFIGURED = new JobImages(
            "datasafed",
            "kubectl",
            Map.of("docker.io", "mirror.example/hub", "docker.io/team", "team.example"),
            List.of("pull"),
            Map.of("role", "backups"));
    private static final ObjectMeta METADATA = Json.readYaml("{name: j, labels: {app: db}}", ObjectMeta.class);

    private static JobTemplate template(String image, JobImages images) {
        return new JobTemplate(
                JobTemplate.container("main", image, List.of("work")).build(), images);
    }

    private static PodSpec pod(JobTemplate template) {
        return template.build(METADATA, 0).getSpec().getTemplate().getSpec();
    }

    @Test
    void everyJobRunsOnePodAtATimeAsRootWithoutAToken() {
        Job expected = Json.readYaml("""
                metadata: {name: j, labels: {app: db}}
                spec:
                  backoffLimit: 2
                  podReplacementPolicy: Failed
                  podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: 'True'}]}]}
                  template:
                    metadata: {labels: {app: db}}
                    spec:
                      restartPolicy: Never
                      enableServiceLinks: false
                      automountServiceAccountToken: false
                      securityContext: {runAsUser: 0}
                      containers:
                        - {name: main, image: tools, imagePullPolicy: IfNotPresent, command: [work],
                           resources: {requests: {cpu: 50m, memory: 64Mi}}}
                """, Job.class);

        assertThat(Json.write(template("tools", PLAIN).build(METADATA, 2))).isEqualTo(Json.write(expected));
    }

    @Test
    void onlyAJobWithItsOwnServiceAccountGetsAToken() {
        assertThat(Stream.of("own", "")
                        .map(account -> pod(template("tools", CONFIGURED).serviceAccount(account))))
                .extracting(PodSpec::getServiceAccountName, PodSpec::getAutomountServiceAccountToken)
                .containsExactly(tuple("own", true), tuple(JobImages.ACCOUNT, false));
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            postgres:18,          mirror.example/hub/library/postgres:18
            team/tools,           team.example/tools
            teams/tools,          mirror.example/hub/teams/tools
            localhost/tools,      localhost/tools
            quay.io/team/tools:1, quay.io/team/tools:1
            """)
    void theLongestMatchingRegistryIsReplacedInEveryContainer(String image, String pulled) {
        JobTemplate template = template(image, CONFIGURED);

        PodSpec pod = pod(template.initContainer(template.mainContainer()));

        assertThat(pod.getContainers()).extracting(Container::getImage).containsExactly(pulled);
        assertThat(pod.getInitContainers()).extracting(Container::getImage).containsExactly(pulled);
        assertThat(pod.getImagePullSecrets()).containsExactly(new LocalObjectReference("pull"));
    }

    @Test
    void anEvictionIsIgnoredOnlyWhereTheJobMayRunAgain() {
        assertThat(template("tools", PLAIN).build(METADATA, 0).getSpec().getPodFailurePolicy())
                .isNull();
        assertThat(template("tools", PLAIN)
                        .restartOnFailure()
                        .build(METADATA, 9)
                        .getSpec()
                        .getPodFailurePolicy())
                .isNull();
        assertThat(template("tools", PLAIN)
                        .failOnExitCode(7)
                        .safeToRepeat()
                        .build(METADATA, 0)
                        .getSpec()
                        .getPodFailurePolicy()
                        .getRules())
                .extracting(rule -> rule.getAction())
                .containsExactly("Ignore", "FailJob");
    }

    @Test
    void aHeldJobStaysHeldWhenSomethingResumesIt() {
        Job job = template("tools", PLAIN).held().build(METADATA, 0);
        job.getSpec().setSuspend(false);

        assertThat(Jobs.held(job)).isTrue();
    }

    @Test
    void aJobBesideItsDatabaseLeavesTheModesOfTheDatabasesFilesAlone() {
        JobTemplate template = template("tools", PLAIN).runAs(new RunAs(999L, 999L, 26L));
        assertThat(pod(template).getSecurityContext().getFsGroup()).isEqualTo(26);

        template.shareVolumesOf(Json.readYaml("{metadata: {name: db}, spec: {nodeName: n1}}", Pod.class), List.of());

        assertThat(pod(template).getSecurityContext().getFsGroup()).isNull();
        assertThat(pod(template).getSecurityContext().getSupplementalGroups()).containsExactly(26L);
    }
}
