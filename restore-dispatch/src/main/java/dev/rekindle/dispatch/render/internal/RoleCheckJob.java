package dev.rekindle.dispatch.render.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.internal.JobTemplate;
import dev.rekindle.kube.model.internal.RunAs;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Builds the Job that runs an ActionSet's script for checking roles. It logs in as the method's Backups do, and reaches no repository. */
public record RoleCheckJob(BackupMethod method, BackupTarget target, ActionSet actionSet) {
    /** The Pods' names and addresses, as {@code NAME=ADDRESS}, separated by spaces. */
    private static final String INSTANCES = "REKINDLE_INSTANCES";

    /** The variables whose values are not masked in the log of a failed Job. */
    public static final Set<String> SHOWN = Set.of(INSTANCES, "DP_DB_HOST", "DP_DB_PORT");

    /** Finds a method whose ActionSet has the script. A method that backs up every Pod is of servers that follow no primary. */
    public static Optional<RoleCheckJob> among(List<BackupPolicy> policies, Map<String, ActionSet> actionSets) {
        return policies.stream()
                .flatMap(policy ->
                        policy.getSpec().backupMethods().stream().flatMap(method -> of(policy, method, actionSets)))
                .findFirst();
    }

    private static Stream<RoleCheckJob> of(
            BackupPolicy policy, BackupMethod method, Map<String, ActionSet> actionSets) {
        return Stream.ofNullable(actionSets.get(requireNonNullElse(method.actionSetName(), "")))
                .filter(actionSet ->
                        Meta.annotation(actionSet, Labels.CHECK_ROLES).isPresent()
                                && actionSet.backupSteps().backupData() != null)
                .flatMap(actionSet -> policy.targetsOf(method).stream()
                        .filter(target -> target.podSelector() != null
                                && !target.podSelector().selectsAll())
                        .map(target -> new RoleCheckJob(method, target, actionSet)));
    }

    /** The name holds a digest of the Pods' addresses, so a Pod that is replaced is checked by a new Job. */
    public Verdict<Job> render(OpsRequest request, List<Pod> pods, JobImages images) {
        String instances = pods.stream()
                .map(pod -> Meta.name(pod) + "=" + pod.getStatus().getPodIP())
                .collect(joining(" "));
        ObjectMeta metadata = Meta.childOf(
                request,
                Names.fit("check-roles-" + Names.uid8(request) + "-" + Names.digest(instances)),
                Map.of(Labels.MANAGED_BY, "rekindle", Labels.OPS_UID, request.uid(), Labels.JOB_ROLE, "CheckRoles"));
        Pod first = pods.get(0);
        return DataAccess.connectionVariables(first, target.connectionCredential(), target.containerPort())
                .then(connection -> container(instances, connection))
                .map(container -> new JobTemplate(container, images)
                        .tolerationsOf(first)
                        .runAs(RunAs.of(first).orNobody())
                        .neverReady()
                        .safeToRepeat()
                        .build(metadata, 0));
    }

    private Verdict<Container> container(String instances, List<EnvVar> connection) {
        Environment env = new Environment();
        env.append(Environment.Layer.CONNECTION, connection);
        env.append(Environment.Layer.ACTION_SET, actionSet.getSpec().env());
        env.merge(Environment.Layer.METHOD, method.env());
        env.append(Environment.Layer.PLAN, List.of(Environment.literal(INSTANCES, instances)));
        List<String> command = List.of(
                "bash", "-euc", Meta.annotation(actionSet, Labels.CHECK_ROLES).orElseThrow());
        return env.image(requireNonNull(actionSet.backupSteps().backupData()).image())
                .map(image -> JobTemplate.container("check", image, command)
                        .withEnv(env.variables())
                        .build());
    }
}
