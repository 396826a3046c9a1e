package dev.rekindle.ops.plan.internal.drill;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.restore.PlanStep;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicy;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicyBuilder;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicyEgressRule;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicyIngressRule;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicyPeer;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicyPort;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicySpec;
import java.util.List;
import java.util.Map;

/** Builds the NetworkPolicies that cut a run's database off from everything else. */
public record Isolation(RunObjects run, DrillPlan plan) {
    private static final int LAST_PORT = 65_535;

    /** The port on which CloudNativePG's operator asks an instance for its status. */
    private static final int STATUS_PORT = 8000;

    public List<NetworkPolicy> policies() {
        return plan.stanza() == null ? List.of(ofJobs()) : List.of(ofJobs(), ofCluster());
    }

    /** The name of the policy that stays for as long as the run's Cluster does. */
    public static String nameForCluster(RunObjects run) {
        return run.name() + "-cluster";
    }

    private static NetworkPolicyPeer pods(Map<String, String> labels) {
        return new NetworkPolicyPeer(null, null, new LabelSelector(List.of(), labels));
    }

    private static NetworkPolicyPort port(int number) {
        return new NetworkPolicyPort(null, new IntOrString(number), "TCP");
    }

    /** The check and the scratch server reach nothing but the run's own Cluster. Only a Job that loads a dump may reach them. */
    private NetworkPolicy ofJobs() {
        LabelSelector jobs = new LabelSelector(
                List.of(new LabelSelectorRequirement(
                        Labels.JOB_ROLE, "In", List.of(DrillQuestions.CHECK, DrillQuestions.SCRATCH_SERVER))),
                run.labels());
        NetworkPolicyIngressRule fromLoaders = new NetworkPolicyIngressRule(
                List.of(pods(Map.of(Labels.JOB_ROLE, PlanStep.Action.PostReadyJob.name()))),
                List.of(port(DrillQuestions.SCRATCH_PORT)));
        NetworkPolicyEgressRule toCluster =
                new NetworkPolicyEgressRule(List.of(port(PostgresCluster.PORT)), List.of(pods(run.labels())));
        return policy(
                run.name(),
                jobs,
                plan.dump() ? List.of(fromLoaders) : List.of(),
                plan.stanza() == null ? List.of() : List.of(toCluster));
    }

    /** An instance needs the API server, DNS and the repository, whose addresses are not known here. So it is only kept from PostgreSQL's port. */
    private NetworkPolicy ofCluster() {
        NetworkPolicyIngressRule fromCheck = new NetworkPolicyIngressRule(
                List.of(pods(run.labelsOf(DrillQuestions.CHECK))), List.of(port(PostgresCluster.PORT)));
        NetworkPolicyIngressRule forStatus = new NetworkPolicyIngressRule(List.of(), List.of(port(STATUS_PORT)));
        NetworkPolicyEgressRule otherPorts = new NetworkPolicyEgressRule(
                List.of(
                        new NetworkPolicyPort(PostgresCluster.PORT - 1, new IntOrString(1), "TCP"),
                        new NetworkPolicyPort(LAST_PORT, new IntOrString(PostgresCluster.PORT + 1), "TCP"),
                        new NetworkPolicyPort(null, null, "UDP")),
                List.of());
        return policy(
                nameForCluster(run),
                new LabelSelector(List.of(), Map.of(ClusterProgress.CLUSTER_LABEL, run.name())),
                List.of(fromCheck, forStatus),
                List.of(otherPorts));
    }

    private NetworkPolicy policy(
            String name,
            LabelSelector pods,
            List<NetworkPolicyIngressRule> ingress,
            List<NetworkPolicyEgressRule> egress) {
        return new NetworkPolicyBuilder()
                .withMetadata(run.metadata(name))
                .withSpec(new NetworkPolicySpec(egress, ingress, pods, List.of("Ingress", "Egress")))
                .build();
    }
}
