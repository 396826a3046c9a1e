package dev.rekindle.kube.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobDiagnosisTest implements JobDiagnosis.Surroundings {
    private String jobSpec = "suspend: false";
    private String claim = "spec: {storageClassName: fast}, status: {phase: Bound}";
    private final Map<String, List<Event>> warnings = new HashMap<>();

    @Override
    public Optional<PersistentVolumeClaim> claim(String name) {
        return Optional.of(
                Json.readYaml("{metadata: {name: %s}, %s}".formatted(name, claim), PersistentVolumeClaim.class));
    }

    @Override
    public boolean hasStorageClass(String name) {
        return name.equals("fast");
    }

    @Override
    public List<Event> warningsAbout(HasMetadata object) {
        return warnings.getOrDefault(Meta.name(object), List.of());
    }

    private void warn(String object, String reason, String message) {
        List<Event> events = warnings.computeIfAbsent(object, name -> new ArrayList<>());
        events.add(new EventBuilder()
                .withNewMetadata()
                .withName("event")
                .endMetadata()
                .withReason(reason)
                .withMessage(message)
                .withLastTimestamp("2026-01-01T00:00:0%dZ".formatted(events.size()))
                .build());
    }

    private static Pod pod(String fields) {
        return Json.readYaml(
                "{metadata: {name: p, creationTimestamp: '2026-01-01T00:00:00Z'}, %s}".formatted(fields), Pod.class);
    }

    private static Pod unscheduled(String message) {
        return pod(
                "spec: {}, status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', message: %s}]}"
                        .formatted(message));
    }

    private Problem diagnose(Pod... pods) {
        Job job = Json.readYaml(
                "{metadata: {name: j}, spec: {%s, template: {spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}}}}"
                        .formatted(jobSpec),
                Job.class);
        return JobDiagnosis.of(job, List.of(pods), this);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            Pending | c               | {waiting: {reason: ImagePullBackOff}}                   | ImagePullFailed          | cannot pull image tools
            Pending | c               | {waiting: {reason: X, message: 'secret "s" not found'}} | SecretMissing            | secret "s" not found
            Pending | c               | {waiting: {reason: X, message: no key k in Secret s}}   | SecretMissing            | no key k
            Pending | c               | {waiting: {reason: CreateContainerError}}               | ContainerNotStarting     | CreateContainerError
            Pending | c               | {waiting: {reason: PodInitializing}}                    | WaitingForPod            | starting on node n1
            Pending | c               | null                                                    | WaitingForPod            | starting on node n1
            Pending | readiness-probe | {running: {}}                                           | WaitingForReadinessProbe | container readiness-probe
            Running | c               | {running: {}}                                           | JobRunning               | Job j: Pod p is running.
            Failed  | c               | {terminated: {exitCode: 1}}                             | WaitingForPod            | kube-controller-manager
            """)
    void aScheduledPodIsJudgedByItsContainers(
            String phase, String container, String state, Reason reason, String words) {
        Problem problem = diagnose(pod(
                "spec: {nodeName: n1}, status: {phase: %s, initContainerStatuses: [{name: %s, image: tools, state: %s}]}"
                        .formatted(phase, container, state)));

        assertThat(problem.reason()).isEqualTo(reason);
        assertThat(problem.message()).contains(words);
    }

    @Test
    void aSuspendedJobComesBeforeAnyOtherCause() {
        jobSpec = "suspend: true";
        claim = "spec: {storageClassName: slow}";

        assertThat(diagnose().reason()).isEqualTo(Reason.JobSuspended);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            storageClassName: slow | unbound claims   | StorageClassMissing | StorageClass slow
            storageClassName: null | unbound claims   | StorageClassMissing | has no default
            storageClassName: fast | unbound claims   | ClaimUnbound        | check its provisioner
            storageClassName: fast | Insufficient cpu | Unschedulable       | Insufficient cpu
            """)
    void anUnboundClaimIsBlamedUnlessTheSchedulerNamesAnotherCause(
            String spec, String refusal, Reason reason, String words) {
        claim = "spec: {%s}".formatted(spec);

        Problem problem = diagnose(unscheduled(refusal));

        assertThat(problem.reason()).isEqualTo(reason);
        assertThat(problem.message()).contains(words);
    }

    @Test
    void aClaimsLatestWarningIsQuotedUntilItIsBound() {
        warn("data", "ProvisioningFailed", "timeout");
        warn("data", "ProvisioningFailed", "the pool is full");
        assertThat(diagnose().reason()).isEqualTo(Reason.WaitingForPod);

        claim = "spec: {storageClassName: fast}";
        assertThat(diagnose())
                .isEqualTo(Reason.ClaimUnbound.because("Job j: claim data has no volume: the pool is full"));
    }

    @Test
    void aForbiddenPodIsReportedWithoutItsChangingName() {
        warn("j", "FailedCreate", "Error creating: pods \"j-x7k2p\" is forbidden: exceeded quota: small");

        assertThat(diagnose())
                .isEqualTo(Reason.QuotaExceeded.because("Job j: its Pod cannot be created: exceeded quota: small"));
    }

    @Test
    void aScheduledPodShowsItsWarningsButNotAPastSchedulingFailure() {
        Pod pod = pod("spec: {nodeName: n1}, status: {phase: Pending}");
        warn("p", "FailedMount", "cannot attach");
        warn("p", "FailedScheduling", "no node");

        assertThat(diagnose(pod))
                .isEqualTo(Reason.ContainerNotStarting.because("Job j: Pod p cannot start: cannot attach"));
    }

    @Test
    void aPodThatIsBeingDeletedNamesItsNode() {
        Pod pod = pod("spec: {nodeName: n1}, status: {phase: Running}");
        pod.getMetadata().setDeletionTimestamp("2026-01-01T00:01:00Z");

        assertThat(diagnose(pod).reason()).isEqualTo(Reason.PodTerminating);
        assertThat(diagnose(pod).message()).contains("node n1");
    }

    @Test
    void aVolumeThatAnotherNodeHasIsNamedWithItsRemedyUntilItIsMounted() {
        warn(
                "p",
                "FailedAttachVolume",
                "Multi-Attach error for volume \"pvc-1\" Volume is already used by pod(s) archiver");
        Problem waiting = diagnose(pod("spec: {nodeName: n2}, status: {phase: Pending}"));
        Problem mounted = diagnose(
                pod(
                        "spec: {nodeName: n2}, status: {phase: Pending, conditions: [{type: PodReadyToStartContainers, status: 'True'}]}"));

        assertThat(waiting.reason()).isEqualTo(Reason.VolumeAttachedElsewhere);
        assertThat(waiting.message()).contains("node n2", "ReadWriteMany", "pod(s) archiver");
        assertThat(mounted.reason()).isNotEqualTo(Reason.VolumeAttachedElsewhere);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            failed quota: small: must specify limits.cpu for: restore       | Set these resources in the operator's Job template
            violates PodSecurity "restricted:latest": runAsUser=0           | which Jobs run as root
            """)
    void aRefusalByAQuotaOrByPodSecurityComesWithItsRemedy(String refusal, String remedy) {
        warn("j", "FailedCreate", "Error creating: pods \"j-x7k2p\" is forbidden: " + refusal);

        assertThat(diagnose().message()).contains(refusal, remedy);
    }

    @Test
    void aPodThatIsMuchYoungerThanItsJobShowsThatTheScriptStartedOver() {
        Job job = Json.readYaml(
                "{metadata: {name: j}, spec: {template: {spec: {}}}, status: {startTime: '2025-12-31T22:00:00Z'}}",
                Job.class);

        assertThat(JobDiagnosis.of(job, List.of(pod("spec: {nodeName: n1}, status: {phase: Running}")), this)
                        .message())
                .contains("began at 2025-12-31T22:00:00Z, but this Pod only at 2026-01-01T00:00:00Z");
    }
}
