package dev.rekindle.dispatch.render;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.PlanStepBuilder;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreStatusBuilder;
import dev.rekindle.dispatch.verify.VerifiedTarget;
import dev.rekindle.kube.model.JobImages;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Map;

/** An order to render, whose parts a test replaces with short YAML. */
final class Order {
    String spec = "env: []";
    String actionSetEnv = "[]";
    String methodEnv = "[]";
    String backupStatus = "path: /prod/nightly";
    String base;
    String repo = "{spec: {storageProviderRef: pvc}, status: {backupPVCName: repo}}";
    String step = "{job: {image: tools, command: [load]}}";
    String ready = "connectionCredential: {secretName: account}";
    String container = "env: []";
    String ports = "[{containerPort: 5432}]";
    String version = "3.3.0";
    List<Import> imports = List.of();
    PlanStepBuilder planned = PlanStepBuilder.builder()
            .name("step")
            .backupName("nightly")
            .path("/prod/nightly")
            .targetName("b");

    Verdict<Job> prepareData() {
        return jobs(
                        PlanStep.Action.PrepareData,
                        new StepOrder.Slot(
                                0,
                                "db-1",
                                List.of(new StepOrder.ClaimMount(
                                        "data-db-1",
                                        "/data",
                                        Map.of("app", "db", "dataprotection.kubeblocks.io/restore", "x"))),
                                null))
                .prepareData();
    }

    Verdict<Job> postReady() {
        Pod pod = Json.readYaml("""
                metadata: {name: db-0, namespace: prod, uid: pod-uid, labels: {role: primary}}
                spec:
                  nodeName: node-7
                  hostname: db-0
                  subdomain: db-headless
                  tolerations: [{key: dedicated}]
                  volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]
                  containers: [{name: db, ports: %s, %s}]
                status: {podIP: 192.0.2.7}
                """.formatted(ports, container), Pod.class);
        return jobs(
                        step.contains("exec") ? PlanStep.Action.PostReadyExec : PlanStep.Action.PostReadyJob,
                        new StepOrder.Slot(0, null, List.of(), new RestoreAction.TargetPod("db-0", "pod-uid")))
                .postReady(new VerifiedTarget(pod, "shared-nothing", version, null, List.of("Pod/db-0")), imports);
    }

    private RestoreJobs jobs(PlanStep.Action kind, StepOrder.Slot slot) {
        PlanStep built = planned.kind(kind).build();
        Restore restore = Json.readYaml(
                "{metadata: {name: r, namespace: prod, uid: 01234567-89ab}, spec: {%s, readyConfig: {jobAction: {target: {volumeMounts: [{name: data, mountPath: /live}]}}, %s}}}"
                        .formatted(spec, ready),
                Restore.class);
        restore.setStatus(RestoreStatusBuilder.builder()
                .plan(new RestorePlan("prod", "b", List.of(), List.of(), List.of(built), List.of()))
                .build());
        StepOrder.Sources sources = new StepOrder.Sources(
                Json.readYaml(
                        "{metadata: {name: nightly}, status: {%s, backupMethod: {env: %s}}}"
                                .formatted(backupStatus, methodEnv),
                        Backup.class),
                base == null
                        ? null
                        : Json.readYaml("{metadata: {name: base}, status: %s}".formatted(base), Backup.class),
                Json.readYaml(
                        "spec: {env: %s, restore: {prepareData: {image: 'tools:$(TAG)', command: [unpack]}, postReady: [%s]}}"
                                .formatted(actionSetEnv.replaceFirst("\\[", "[{name: TAG, value: v1}, "), step),
                        ActionSet.class),
                Json.readYaml(repo, BackupRepo.class));
        return new RestoreJobs(
                new StepOrder(null, restore, built, sources, List.of(slot)),
                slot,
                new JobImages("datasafed", "kubectl"));
    }

    static Job job(Verdict<Job> verdict) {
        assertThat(verdict.obstacle()).isEmpty();
        return ((Verdict.Go<Job>) verdict).value();
    }

    static PodSpec pod(Verdict<Job> verdict) {
        return job(verdict).getSpec().getTemplate().getSpec();
    }

    static List<String> env(Verdict<Job> verdict) {
        return env(pod(verdict).getContainers().get(0));
    }

    static List<String> env(Container container) {
        return container.getEnv().stream()
                .map(variable -> variable.getName() + "="
                        + (variable.getValueFrom() == null
                                ? variable.getValue()
                                : "secret "
                                        + variable.getValueFrom()
                                                .getSecretKeyRef()
                                                .getKey()))
                .toList();
    }

    static List<EnvReceipt> receipt(Verdict<Job> verdict) {
        return Json.read(job(verdict).getMetadata().getAnnotations().get("rekindle.dev/receipt"), Receipt.class)
                .env();
    }
}
