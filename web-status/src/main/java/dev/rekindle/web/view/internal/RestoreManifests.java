package dev.rekindle.web.view.internal;

import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.dp.plan.Source;
import dev.rekindle.dp.plan.internal.RecoveryPoint;
import dev.rekindle.dp.plan.internal.Sizes;
import dev.rekindle.dp.protection.internal.PolicyState;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Optional;

/** Writes the manifest that restores a recovery point beside its database, without touching that database. */
record RestoreManifests(PolicyState policy, RecoveryPoint point, Instant moment) {

    private static final DateTimeFormatter SUFFIX =
            DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss").withZone(ZoneOffset.UTC);

    String text() {
        return Meta.label(point.backup(), Labels.CLUSTER_UID).isPresent() ? newCluster() : restore();
    }

    /** JSON's strings are YAML's too, so no name can change the manifest's structure. */
    private static String quoted(Object text) {
        return Json.write(text.toString());
    }

    private static String field(int indent, String name, Optional<?> value) {
        return value.map(present -> " ".repeat(indent) + name + ": " + quoted(present) + "\n")
                .orElse("");
    }

    private String header(String kind) {
        return """
            apiVersion: rekindle.dev/v1alpha1
            kind: %s
            metadata:
              name: %s
              namespace: %s
            spec:
            """.formatted(
                        kind,
                        quoted(Names.fit(policy.key().name() + "-" + SUFFIX.format(moment))),
                        quoted(policy.key().namespace()));
    }

    /** A moment is asked of the policy. Any other point is one Backup, and is asked for by its name. */
    private String source(String nameField, String policyField) {
        return point.replays()
                ? field(4, policyField, Optional.of(policy.key().name()))
                        + field(4, "databaseId", policy.databaseIdOf(point))
                : field(4, nameField, Optional.of(point.backup().name()));
    }

    private Optional<Instant> time() {
        return Optional.of(moment).filter(any -> point.replays());
    }

    private String newCluster() {
        String cluster = Names.fit(
                Meta.label(point.backup(), Labels.INSTANCE).orElse(policy.key().name()) + "-restored");
        return header("OpsRequest") + "  type: Restore\n" + field(2, "clusterName", Optional.of(cluster))
                + "  restore:\n" + source("backupName", "backupPolicyName") + field(4, "restorePointInTime", time());
    }

    private String restore() {
        Source base = point.chain().members().get(0);
        return header("Restore") + "  backup:\n" + source("name", "policyName")
                + field(4, "namespace", Optional.of(policy.key().namespace())) + target()
                + field(2, "restoreTime", time()) + (base.fillsVolumes() ? claims(base) : pods());
    }

    private String target() {
        List<String> names = point.backup().status().targets().stream()
                .map(BackupTarget::nameOrEmpty)
                .toList();
        return names.size() < 2
                ? ""
                : "    # The Backup has %d targets. Create one Restore for each.\n".formatted(names.size())
                        + field(4, "sourceTargetName", Optional.of(names.get(0)));
    }

    private String claims(Source base) {
        long size = Sizes.roomFor(base.backup());
        List<String> volumes = base.method().volumeNames().isEmpty()
                ? List.of("data")
                : base.method().volumeNames();
        return "  prepareDataConfig:\n    volumeClaims:\n"
                + volumes.stream().map(volume -> claim(volume, size)).collect(joining());
    }

    private String claim(String volume, long gibibytes) {
        return """
            - metadata: {name: %s}
              volumeSource: %s
              volumeClaimSpec:
                accessModes: [ReadWriteOnce]
                # This size is a guess. Use that of the database's own claim.
                resources: {requests: {storage: %dGi}}
            """.formatted(
                        quoted(Names.fit(volume + "-" + policy.key().name() + "-restored-0")),
                        quoted(volume),
                        gibibytes)
                .indent(6);
    }

    private static String pods() {
        return """
            # The Backup is loaded into a running Pod. Give that Pod's labels, and the Secret with its login.
            readyConfig:
              connectionCredential: {secretName: CHANGE-ME}
              jobAction:
                target:
                  podSelector: {matchLabels: {app: CHANGE-ME}}
            """.indent(2);
    }

    /** The Cluster must have a stanza. The new Cluster archives nowhere, so that it cannot write into that stanza. */
    static String ofCluster(ClusterState state, Optional<Instant> time) {
        StanzaView stanza = state.stanza().orElseThrow();
        return """
            apiVersion: postgresql.cnpg.io/v1
            kind: Cluster
            metadata:
              name: %s
              namespace: %s
            spec:
              instances: 1
              # Copy imageName, storage and any tablespaces from the old Cluster.
              storage: {size: 10Gi}
              bootstrap:
                recovery:
                  source: origin
            %s  externalClusters:
                - name: origin
                  plugin:
                    name: %s
                    parameters: {pgbackrestObjectName: %s, stanza: %s}
            """.formatted(
                        quoted(state.cluster().name() + "-restored"),
                        quoted(stanza.namespace()),
                        time.map(target -> "      recoveryTarget: {targetTime: %s}\n"
                                        .formatted(quoted(PostgresCluster.targetTime(target))))
                                .orElse(""),
                        PostgresCluster.PLUGIN,
                        quoted(stanza.archive()),
                        quoted(stanza.stanza()));
    }
}
