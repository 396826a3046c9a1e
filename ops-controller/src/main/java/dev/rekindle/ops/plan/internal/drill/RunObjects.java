package dev.rekindle.ops.plan.internal.drill;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.dataprotection.ConnectionCredential;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.drill.DrillSpec;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.PrepareDataConfigBuilder;
import dev.rekindle.api.restore.ReadyConfig;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreSpecBuilder;
import dev.rekindle.api.restore.SourcePodPolicy;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.ops.plan.internal.SourcePodPolicies;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Names and builds the objects of one run. None carries a label but the drill's own. */
public record RunObjects(RestoreDrill drill, long number) {
    /** CloudNativePG allows a Cluster's name 50 characters. */
    private static final int READABLE_LENGTH = 24;

    /** An annotation on each claim, which holds the name that the claim was created with. */
    private static final String OWN_NAME = "rekindle.dev/drill-claim";

    /** The run that an object says that it belongs to. */
    public static Optional<RunObjects> of(RestoreDrill drill, HasMetadata object) {
        return Meta.label(object, Labels.DRILL_RUN)
                .filter(text -> text.matches("\\d{1,10}") && Meta.hasLabel(object, Labels.DRILL_UID, Meta.uid(drill)))
                .map(text -> new RunObjects(drill, Long.parseLong(text)));
    }

    /** The name of the run's Restore or Cluster, and the start of every other object's name. */
    public String name() {
        String readable = Meta.name(drill).replace('.', '-');
        return "drill-%s-%s-%d"
                .formatted(
                        readable.substring(0, Math.min(readable.length(), READABLE_LENGTH)), Names.uid8(drill), number);
    }

    /** The name of the Secret with the scratch server's login. */
    public String loginName() {
        return name() + "-login";
    }

    public String scratchServerName() {
        return name() + "-server";
    }

    public Map<String, String> labels() {
        return Map.of(Labels.DRILL_UID, Meta.uid(drill), Labels.DRILL_RUN, Long.toString(number));
    }

    Map<String, String> labelsOf(String role) {
        Map<String, String> labels = new HashMap<>(labels());
        labels.put(Labels.JOB_ROLE, role);
        return labels;
    }

    ObjectMeta metadata(String name) {
        return Meta.childOf(drill, name, labels());
    }

    public ObjectMeta check() {
        return job(name() + "-check", DrillQuestions.CHECK);
    }

    public ObjectMeta scratchServer() {
        return job(scratchServerName(), DrillQuestions.SCRATCH_SERVER);
    }

    private ObjectMeta job(String name, String role) {
        return Meta.childOf(drill, name, labelsOf(role))
                .edit()
                .addToLabels(Labels.MANAGED_BY, "rekindle")
                .build();
    }

    public Restore restore(DrillPlan plan) {
        DrillSpec spec = drill.getSpec();
        Restore restore = new Restore();
        restore.setMetadata(metadata(name()));
        Meta.annotation(drill, Labels.RUN_AS)
                .ifPresent(user -> restore.getMetadata().setAnnotations(Map.of(Labels.RUN_AS, user)));
        SourcePodPolicy sourcePod = SourcePodPolicies.naming(
                spec.backup() == null ? null : spec.backup().sourcePodName());
        restore.setSpec(RestoreSpecBuilder.builder()
                .backup(requireNonNull(plan.backup()))
                .restoreTime(Objects.toString(plan.restoreTime(), null))
                .prepareDataConfig(plan.dump() ? null : intoClaims(plan, sourcePod))
                .readyConfig(plan.dump() ? intoScratchServer(sourcePod) : null)
                .parameters(spec.parameters())
                .env(spec.env())
                .containerResources(spec.containerResources())
                .build());
        return restore;
    }

    private PrepareDataConfig intoClaims(DrillPlan plan, SourcePodPolicy sourcePod) {
        return PrepareDataConfigBuilder.builder()
                .volumeClaims(plan.claims().stream().map(this::labelled).toList())
                .volumeClaimRestorePolicy(PrepareDataConfig.Order.Parallel)
                .requiredPolicyForAllPodSelection(sourcePod)
                .schedulingSpec(drill.getSpec().schedulingSpec())
                .build();
    }

    private PrepareDataConfig.ClaimSpec labelled(PrepareDataConfig.ClaimSpec claim) {
        return new PrepareDataConfig.ClaimSpec(
                new PrepareDataConfig.ClaimMetadata(claim.metadata().name(), null, labels(), markOf(claim), List.of()),
                claim.volumeClaimSpec(),
                claim.volumeSource(),
                claim.mountPath());
    }

    private static Map<String, String> markOf(PrepareDataConfig.ClaimSpec claim) {
        return Map.of(OWN_NAME, requireNonNull(claim.metadata().name()));
    }

    /** Says whether the run, or its Cluster, created the claim. A user's copy of a claim has the run's labels too. */
    public boolean created(HasMetadata claim) {
        return Meta.annotation(claim, OWN_NAME).equals(Optional.of(Meta.name(claim))) || isOfCluster(claim);
    }

    public boolean isOfCluster(HasMetadata claim) {
        return Meta.controller(claim)
                .filter(owner -> owner.getName().equals(name()))
                .isPresent();
    }

    private ReadyConfig intoScratchServer(SourcePodPolicy sourcePod) {
        Map<String, String> server = labelsOf(DrillQuestions.SCRATCH_SERVER);
        ReadyConfig any = ReadyConfig.of(server, server, /* jobPerPod= */ false, List.of(), null);
        return new ReadyConfig(
                new ReadyConfig.JobAction(requireNonNull(any.jobAction()).target(), sourcePod),
                any.execAction(),
                new ConnectionCredential(loginName(), "username", "password", null, "port"),
                null);
    }

    /** The claim of a scratch server, which no Restore creates. */
    public PersistentVolumeClaim scratchClaim(DrillPlan plan) {
        PrepareDataConfig.ClaimSpec claim = plan.claims().get(0);
        return new PersistentVolumeClaimBuilder()
                .withNewMetadata()
                .withNamespace(drill.namespace())
                .withName(claim.metadata().name())
                .withLabels(labels())
                .withAnnotations(markOf(claim))
                .endMetadata()
                .withSpec(claim.volumeClaimSpec())
                .build();
    }

    public Secret login(String password) {
        return new SecretBuilder()
                .withMetadata(metadata(loginName()))
                .withStringData(Map.of(
                        "username",
                        "rekindle",
                        "password",
                        password,
                        "port",
                        Integer.toString(DrillQuestions.SCRATCH_PORT)))
                .build();
    }
}
