package dev.rekindle.ops.plan.internal.drill;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.drill.DrillPlanBuilder;
import dev.rekindle.api.drill.DrillSpec;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.internal.Draws;
import dev.rekindle.kube.model.internal.Stanzas;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** Plans a run that recovers a CloudNativePG Cluster, and builds the Cluster that recovers. */
public record ClusterDrill(RunObjects run) {
    /** What a recovery needs. Nothing else is copied, so the new Cluster archives nowhere, manages no Service, and has none of the old one's labels. */
    private static final List<String> COPIED = List.of(
            "imageName",
            "imageCatalogRef",
            "imagePullPolicy",
            "imagePullSecrets",
            "postgresUID",
            "postgresGID",
            "storage",
            "walStorage",
            "tablespaces",
            "ephemeralVolumeSource",
            "ephemeralVolumesSizeLimit",
            "resources",
            "postgresql",
            "affinity",
            "schedulerName",
            "serviceAccountName",
            "serviceAccountTemplate",
            "env",
            "envFrom",
            "projectedVolumeTemplate",
            "seccompProfile",
            "podSecurityContext",
            "securityContext",
            "startDelay");

    /** These stop subscriptions, and the jobs of pg_cron and TimescaleDB. */
    private static final Map<String, String> QUIET = Map.of(
            "max_logical_replication_workers",
            "0",
            "cron.launch_active_jobs",
            "off",
            "timescaledb.max_background_workers",
            "0");

    private RestoreDrill drill() {
        return run.drill();
    }

    /** Finds the Cluster's reference to the Archive that it archives to. */
    public static Verdict<PostgresCluster.Use> archiveOf(PostgresCluster source) {
        return source.use(PostgresCluster.Role.ARCHIVE)
                .map(Verdict::go)
                .orElseGet(() -> Verdict.refuse(
                        Reason.NothingToRestore,
                        "Cluster %s does not archive through the plugin %s. Add that to its spec.plugins, and take a backup."
                                .formatted(source.name(), PostgresCluster.PLUGIN)));
    }

    public Verdict<DrillPlan> plan(
            PostgresCluster source,
            PostgresCluster.Use use,
            Archive archive,
            List<GenericKubernetesResource> events,
            Instant now) {
        DrillPlan.Stanza stanza = new DrillPlan.Stanza(
                source.name(),
                use.archive(),
                source.stanza(use, archive.getSpec().configuration().stanza()));
        List<GenericKubernetesResource> own = events.stream()
                .filter(event -> Meta.uid(archive).equals(event.get("involvedObject", "uid")))
                .toList();
        Optional<StanzaStatus> report =
                Optional.ofNullable(Stanzas.of(archive, own).get(stanza.name()));
        return report.map(StanzaStatus::recoveryWindow)
                .map(window -> Verdict.unless(existingVolumes(source).or(() -> gap(window, stanza)), window))
                .orElseGet(() -> Verdict.refuse(
                        Reason.NothingToRestore,
                        "No sidecar has reported a backup that can be restored in stanza %s of Archive %s. Take a backup."
                                .formatted(stanza.name(), stanza.archiveName())))
                .map(window -> plan(source, stanza, window, now)
                        .warnings(staleness(report.orElseThrow(), now))
                        .build());
    }

    /** A copy of such a template could bind a volume that holds somebody's data, which CloudNativePG would then clear. */
    private static Optional<Problem> existingVolumes(PostgresCluster source) {
        return source.tree().path("spec").findValues("pvcTemplate").stream()
                .filter(template -> template.has("volumeName")
                        || template.has("selector")
                        || template.path("storageClassName").asString("unset").isEmpty())
                .findFirst()
                .map(any -> Reason.UnsupportedField.because(
                        "A pvcTemplate of Cluster %s asks for existing volumes, and a drill uses only new, empty ones. This Cluster cannot be drilled. Recover it by hand instead."
                                .formatted(source.name())));
    }

    private static List<String> staleness(StanzaStatus report, Instant now) {
        return Stream.ofNullable(report.checkedAt())
                .filter(time -> time.isBefore(now.minus(StanzaStatus.STALE_AFTER)))
                .map(
                        "The moment comes from the sidecar's last report, of %s. WAL that was lost since then would have ended the replay earlier."
                                ::formatted)
                .toList();
    }

    /** A recovery without a target could end at the gap, and look complete. */
    private static Optional<Problem> gap(StanzaStatus.Window window, DrillPlan.Stanza stanza) {
        return Optional.ofNullable(window.missingWal())
                .map("lacks WAL segment %s"::formatted)
                .or(() -> Optional.ofNullable(window.strayWal())
                        .map("has WAL segment %s off its latest timeline"::formatted))
                .map(fault -> Reason.ChainBroken.because(
                        "Stanza %s %s, so the Cluster's newer commits cannot be recovered. See what to do with: rekindle backups %s"
                                .formatted(stanza.name(), fault, stanza.clusterName())));
    }

    private DrillPlanBuilder plan(
            PostgresCluster source, DrillPlan.Stanza stanza, StanzaStatus.Window window, Instant now) {
        Optional<Instant> drawn = Optional.of(Draws.second(window.start(), window.end(), Draws.of(run.name())))
                .filter(any -> drill().getSpec().point() == DrillSpec.Point.Random);
        return DrillPlanBuilder.builder()
                .subject(drill().subject())
                .point(drawn.orElse(window.end()))
                .restoreTime(drawn.orElse(null))
                .dataAgeSeconds(Math.max(0, Duration.between(window.end(), now).toSeconds()))
                .explanation(drawn.map(time -> "%s was drawn at random, from the window %s to %s of stanza %s."
                                .formatted(time, window.start(), window.end(), stanza.name()))
                        .orElse("All the WAL of stanza %s is replayed. It reaches at least %s."
                                .formatted(stanza.name(), window.end())))
                .variables(List.of(new Parameter("database", application(source, "database"))))
                .stanza(stanza);
    }

    /** Each way to bootstrap a Cluster names the application's database and its owner. */
    private static String application(PostgresCluster source, String field) {
        return source.tree()
                .at("/spec/bootstrap")
                .valueStream()
                .map(way -> way.path(field).asString(""))
                .filter(name -> !name.isEmpty())
                .findFirst()
                .orElse("app");
    }

    /** Builds a Cluster of one instance that recovers from the stanza. */
    public GenericKubernetesResource cluster(PostgresCluster source, DrillPlan plan) {
        DrillPlan.Stanza stanza = requireNonNull(plan.stanza());
        ObjectNode spec = Json.convert(source.tree().path("spec").deepCopy(), ObjectNode.class)
                .retain(COPIED);
        spec.put("instances", 1)
                .put("enablePDB", false)
                .put("enableSuperuserAccess", true)
                .put("smartShutdownTimeout", 0);
        spec.findValues("pvcTemplate")
                .forEach(template -> ((ObjectNode) template).remove(List.of("dataSource", "dataSourceRef")));
        spec.withObjectProperty("affinity").retain("nodeSelector", "nodeAffinity", "tolerations");
        ObjectNode parameters = spec.withObjectProperty("postgresql")
                .retain("parameters", "shared_preload_libraries", "extensions")
                .withObjectProperty("parameters");
        QUIET.forEach(parameters::put);
        Optional.ofNullable(drill().getSpec().containerResources())
                .ifPresent(resources -> spec.putPOJO("resources", resources));
        spec.putObject("inheritedMetadata").putPOJO("labels", run.labels());
        ObjectNode recovery = spec.putObject("bootstrap")
                .putObject("recovery")
                .put("source", "origin")
                .put("database", application(source, "database"))
                .put("owner", application(source, "owner"));
        Optional.ofNullable(plan.restoreTime())
                .ifPresent(time ->
                        recovery.putObject("recoveryTarget").put("targetTime", PostgresCluster.targetTime(time)));
        spec.putArray("externalClusters")
                .addObject()
                .put("name", "origin")
                .putObject("plugin")
                .put("name", PostgresCluster.PLUGIN)
                .putObject("parameters")
                .put("pgbackrestObjectName", stanza.archiveName())
                .put("stanza", stanza.name());
        return new GenericKubernetesResourceBuilder()
                .withApiVersion(PostgresCluster.API_VERSION)
                .withKind("Cluster")
                .withMetadata(run.metadata(run.name()))
                .addToAdditionalProperties("spec", Json.convert(spec, Map.class))
                .build();
    }
}
