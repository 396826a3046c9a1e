package dev.rekindle.system.cnpg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.controller.HooksVerticle;
import dev.rekindle.cnpg.rpc.Certificates;
import dev.rekindle.cnpg.rpc.Endpoint;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Transport;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.AdmissionBlock;
import dev.rekindle.system.rig.Needs;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.testbed.SelfSigned;
import dev.rekindle.testbed.TestbedException;
import dev.rekindle.testbed.cluster.TestCluster;
import dev.rekindle.testbed.cnpg.Hooks;
import io.fabric8.kubernetes.api.model.rbac.PolicyRule;
import io.fabric8.kubernetes.api.model.rbac.Role;
import io.fabric8.kubernetes.api.model.rbac.Subject;
import io.vertx.core.Vertx;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The plugin's controller, called by a Go client, against a real API server. */
@Tag("own-crds")
@Needs(Needs.Need.GRPCURL)
class PluginHooksIT {
    private static final String POD = """
            {kind: Pod, metadata: {name: db-1}, spec: {unknownToUs: 1, initContainers: [{name: bootstrap-controller}],
              volumes: [{name: scratch-data, emptyDir: {}}],
              containers: [{name: postgres, env: [{name: PGDATA, value: /data}, {name: NAMESPACE, value: hosts}],
                volumeMounts: [{name: scratch-data, mountPath: /run}, {name: scratch-data, mountPath: /controller}]}]}}""";

    @RegisterExtension
    final Rig rig = new Rig(TestCluster.Form.API);

    Hooks hooks;

    @BeforeEach
    void start() {
        hooks = new Hooks(rig.shared.config(), "sidecar:1");
        archive("a", 1);
        archive("r", 2);
        archive("s", 3);
    }

    @AfterEach
    void stop() {
        hooks.close();
    }

    private void archive(String name, int mark) {
        rig.space.apply("""
                {apiVersion: pgbackrest.cnpg.opera.com/v1, kind: Archive, metadata: {name: %1$s}, spec: {
                  configuration: {repositories: [{bucket: b, destinationPath: /, endpointURL: s3, endpointCA: {name: ca, key: k},
                    s3Credentials: {region: x, accessKeyId: {name: keys-%1$s, key: a}, secretAccessKey: {name: keys-%1$s, key: b}}}]},
                  instanceSidecarConfiguration: {resources: {limits: {cpu: '%2$d'}}, securityContext: {runAsUser: %2$d},
                    env: [{name: SHARED, value: %1$s}, {name: ONLY_%1$s, value: x}, {name: PGDATA, value: forged}]}}}""".formatted(name, mark));
    }

    /** Each letter of the roles names an Archive for that role. */
    private ObjectNode cluster(String roles, String primary) {
        Function<String, String> plugin = name -> "{name: %s, parameters: {pgbackrestObjectName: '%s'}}"
                .formatted(PostgresCluster.PLUGIN, roles.contains(name) ? name : "");
        return Json.readYaml(
                """
                {metadata: {name: db, namespace: %s, uid: 11111111-0000-0000-0000-000000000000}, status: {currentPrimary: '%s'},
                 spec: {imagePullPolicy: Never, plugins: [{name: other}, %s], bootstrap: {recovery: {source: old}}, replica: {source: far},
                   externalClusters: [{name: old, plugin: %s}, {name: far, plugin: %s}]}}""".formatted(rig.space.name(), primary, plugin.apply("a"), plugin.apply("r"), plugin.apply("s")),
                ObjectNode.class);
    }

    private static JsonNode yaml(String text) {
        return Json.readYaml(text, JsonNode.class);
    }

    private static List<String> all(JsonNode array, String field) {
        return array.valueStream().map(item -> item.path(field).asString()).toList();
    }

    @Test
    void everyRowOfTheInjectionTable() {
        // Roles, current primary, the Archive whose settings apply (0 for no sidecar), and the merged variables.
        for (String row : List.of(
                "||0|",
                "|db-1|0|",
                "a||1|a",
                "a|db-1|1|a",
                "ar||1|ar",
                "ar|db-1|1|ar",
                "as|db-1|1|as",
                "ars||1|ars",
                "rs||2|rs",
                "rs|db-1|2|rs",
                "s||3|s",
                "s|db-1|3|s",
                "r||2|r",
                "r|db-1|0|")) {
            String[] cells = row.split("\\|", -1);
            JsonNode cluster = cluster(cells[0], cells[1]);
            JsonNode pod = hooks.patched("EVALUATE", cluster, yaml(POD));

            assertThat(hooks.patchFor("CREATE", cluster, pod))
                    .as("a second patch for " + row)
                    .isEmpty();
            if (cells[2].equals("0")) {
                assertThat(pod).as(row).isEqualTo(yaml(POD));
                continue;
            }
            JsonNode sidecar = pod.at("/spec/initContainers/1");
            assertThat(sidecar.at("/resources/limits/cpu").asString()).as(row).isEqualTo(cells[2]);
            assertThat(sidecar.path("securityContext")).as(row).isEqualTo(yaml("runAsUser: " + cells[2]));
            assertThat(all(sidecar.path("env"), "name"))
                    .as(row)
                    .containsExactlyElementsOf(Stream.concat(
                                    Stream.of("PGDATA", "NAMESPACE", "CLUSTER_NAME", "SPOOL_DIRECTORY", "SHARED"),
                                    cells[3].chars().mapToObj(name -> "ONLY_" + (char) name))
                            .toList());
            assertThat(all(sidecar.path("env"), "value"))
                    .as(row)
                    .startsWith("/data", "hosts", "db", "/controller/wal-restore-spool", cells[3].substring(0, 1));
        }
    }

    @Test
    void theSidecarSharesThePodsVolumesAndIsRestrictedByDefault() {
        rig.space.patch(Kind.ARCHIVE, "a", "spec: {instanceSidecarConfiguration: null}");
        JsonNode pod = hooks.patched("EVALUATE", cluster("ar", ""), yaml(POD));

        JsonNode sidecar = pod.at("/spec/initContainers/1");
        assertThat(Stream.of("/name", "/image", "/args/0", "/restartPolicy", "/imagePullPolicy")
                        .map(field -> sidecar.at(field).asString()))
                .containsExactly("plugin-pgbackrest", "sidecar:1", "instance", "Always", "Never");
        assertThat(all(sidecar.path("volumeMounts"), "mountPath")).containsExactly("/run", "/controller", "/plugins");
        assertThat(sidecar.has("resources"))
                .as("no fallback to the next Archive")
                .isFalse();
        assertThat(sidecar.at("/securityContext/readOnlyRootFilesystem").asBoolean())
                .isTrue();
        assertThat(all(pod.at("/spec/containers/0/volumeMounts"), "mountPath")).endsWith("/plugins");
        assertThat(all(pod.at("/spec/volumes"), "name")).containsExactly("scratch-data", "plugins");
        assertThat(pod.at("/spec/unknownToUs").asInt()).isEqualTo(1);
        assertThat(hooks.patchFor("EVALUATE", cluster("ar", ""), yaml(POD)))
                .isEqualTo(hooks.patchFor("CREATE", cluster("ar", ""), yaml(POD)));
    }

    @Test
    void theSidecarStartsBeforeABootstrapContainerThatIsAlreadyThere() {
        JsonNode pod = hooks.patched(
                "CREATE",
                cluster("r", ""),
                yaml(
                        "{kind: Pod, spec: {initContainers: [{name: first}, {name: bootstrap-instance}], containers: [{name: postgres}]}}"));

        assertThat(all(pod.at("/spec/initContainers"), "name"))
                .containsExactly("first", "plugin-pgbackrest", "bootstrap-instance");
        assertThat(pod.at("/spec/initContainers/2/volumeMounts/0/mountPath").asString())
                .isEqualTo("/plugins");
    }

    @Test
    void onlyARecoveryJobGetsTheRestoreSidecar() {
        Function<String, JsonNode> job = role -> yaml(
                "{kind: Job, spec: {template: {metadata: {labels: {cnpg.io/jobRole: %s}}, spec: {containers: [{name: %1$s}]}}}}"
                        .formatted(role));

        JsonNode sidecar = hooks.patched("CREATE", cluster("ars", ""), job.apply("full-recovery"))
                .at("/spec/template/spec/initContainers/0");

        assertThat(sidecar.at("/args/0").asString()).isEqualTo("restore");
        assertThat(sidecar.at("/resources/limits/cpu").asString()).isEqualTo("2");
        assertThat(all(sidecar.path("env"), "name"))
                .containsSubsequence("ONLY_a", "ONLY_r")
                .doesNotContain("ONLY_s");
        assertThat(hooks.patched("CREATE", cluster("ars", ""), job.apply("snapshot-recovery"))
                        .at("/spec/template/spec/initContainers/0"))
                .isEqualTo(sidecar);
        assertThat(hooks.patchFor("CREATE", cluster("ars", ""), job.apply("join")))
                .isEmpty();
        assertThat(hooks.patchFor("CREATE", cluster("as", ""), job.apply("full-recovery")))
                .isEmpty();
    }

    @Test
    void aDisabledEntryConfiguresNothing() {
        ObjectNode cluster = cluster("a", "db-1");
        ((ObjectNode) cluster.at("/spec/plugins/1")).put("enabled", false);

        assertThat(hooks.patchFor("EVALUATE", cluster, yaml(POD))).isEmpty();
    }

    @Test
    void aMissingArchiveIsAnErrorUnlessItsRecoveryIsOver() {
        rig.space.delete(Kind.ARCHIVE, "r");

        assertThatThrownBy(() -> hooks.patchFor("EVALUATE", cluster("ar", ""), yaml(POD)))
                .hasMessageContainingAll("FailedPrecondition", "Archive " + rig.space.name() + "/r does not exist");
        assertThat(hooks.beforeReconcile(cluster("ar", "")).path("behavior").asString())
                .isEqualTo("BEHAVIOR_REQUEUE");
        rig.awaitEvents("db", "ArchiveNotFound");

        assertThat(hooks.patchFor("EVALUATE", cluster("ar", "db-1"), yaml(POD))).contains("ONLY_a");
        assertThat(hooks.beforeReconcile(cluster("ar", "db-1")).path("behavior").asString())
                .isEqualTo("BEHAVIOR_CONTINUE");
    }

    @Test
    void badCallsAreRefusedByName() {
        assertThatThrownBy(() -> hooks.patchFor(
                        "EVALUATE", cluster("a", ""), yaml("{kind: Pod, spec: {containers: [{name: other}]}}")))
                .hasMessageContainingAll("InvalidArgument", "no container named postgres");
        assertThatThrownBy(() -> hooks.patchFor("DELETE", cluster("a", ""), yaml(POD)))
                .hasMessageContaining("TYPE_DELETE of a \"Pod\"");
        assertThatThrownBy(() -> hooks.patchFor("CREATE", yaml("[]"), yaml(POD)))
                .hasMessageContaining("cluster_definition must hold one JSON object");
        assertThatThrownBy(() -> hooks.patchFor("CREATE", yaml("{}"), yaml(POD)))
                .hasMessageContaining("needs metadata.name");
        assertThat(hooks.patchFor("CREATE", cluster("a", "").put("padding", "x".repeat(3_000_000)), yaml(POD)))
                .isNotEmpty();
        assertThatThrownBy(() ->
                        hooks.patchFor("CREATE", cluster("a", "").put("padding", "x".repeat(5_000_000)), yaml(POD)))
                .isInstanceOf(TestbedException.class);
    }

    @Test
    void aRoleThatCannotBeWrittenStopsABootstrapButNoFailover() {
        try (AdmissionBlock block = new AdmissionBlock(rig.space, "roles").saying("no Roles here")) {
            assertThatThrownBy(() -> hooks.beforeReconcile(cluster("a", ""))).hasMessageContaining("no Roles here");
            assertThat(hooks.beforeReconcile(cluster("a", "db-1"))
                            .path("behavior")
                            .asString())
                    .isEqualTo("BEHAVIOR_CONTINUE");
            rig.awaitEvents("db", "SidecarAccessFailed");
        }
    }

    @Test
    void sidecarsMayReadTheirOwnArchivesAndSecretsAndNothingElse() {
        hooks.beforeReconcile(cluster("sa", "db-1"));
        Role role = rig.space.get(Kind.ROLE, "db-pgbackrest");
        assertThat(role.getRules())
                .extracting(PolicyRule::getResources, PolicyRule::getVerbs, PolicyRule::getResourceNames)
                .containsExactly(
                        tuple(List.of("archives"), List.of("get"), List.of("a", "s")),
                        tuple(List.of("secrets"), List.of("get"), List.of("ca", "keys-a", "keys-s")),
                        tuple(List.of("archives/status"), List.of("patch"), List.of("a")));
        assertThat(Meta.controller(role).orElseThrow().getName()).isEqualTo("db");
        String bindingVersion =
                rig.space.get(Kind.ROLE_BINDING, "db-pgbackrest").getMetadata().getResourceVersion();

        hooks.beforeReconcile(cluster("sa", "db-1"));
        assertThat(rig.space.get(Kind.ROLE, "db-pgbackrest")).isEqualTo(role);
        assertThat(rig.space
                        .get(Kind.ROLE_BINDING, "db-pgbackrest")
                        .getMetadata()
                        .getResourceVersion())
                .isEqualTo(bindingVersion);

        rig.space.patch(
                Kind.ARCHIVE,
                "a",
                "spec: {configuration: {repositories: [{bucket: b, destinationPath: /, s3Credentials: {keyType: auto}}]}}");
        ObjectNode withAccount = cluster("a", "db-1");
        withAccount.withObjectProperty("spec").put("serviceAccountName", "shared");
        assertThat(hooks.beforeReconcile(withAccount).path("behavior").asString())
                .as("a faulty Archive stops no failover")
                .isEqualTo("BEHAVIOR_CONTINUE");
        assertThat(rig.space.get(Kind.ROLE, "db-pgbackrest").getRules())
                .extracting(PolicyRule::getResources)
                .containsExactly(List.of("archives"), List.of("archives/status"));
        assertThat(rig.space.get(Kind.ROLE_BINDING, "db-pgbackrest").getSubjects())
                .extracting(Subject::getName)
                .containsExactly("shared");
        rig.awaitEvents("db", "ArchiveMisconfigured");
    }

    @Test
    void theControllerOffersItsTwoServices() {
        assertThat(hooks.call("identity.v1.Identity/GetPluginMetadata", Map.of())
                        .path("name")
                        .asString())
                .isEqualTo("pgbackrest.cnpg.opera.com");
        assertThat(hooks.call("identity.v1.Identity/GetPluginCapabilities", Map.of())
                        .findValuesAsString("type"))
                .containsExactly("TYPE_RECONCILER_HOOKS", "TYPE_LIFECYCLE_SERVICE");
        assertThat(hooks.call("operator_lifecycle.v1.OperatorLifecycle/GetCapabilities", Map.of()))
                .isEqualTo(yaml("""
                lifecycleCapabilities: [{kind: Pod, operationTypes: [{type: TYPE_CREATE}, {type: TYPE_EVALUATE}]},
                  {group: batch, kind: Job, operationTypes: [{type: TYPE_CREATE}]}]"""));
        assertThat(hooks.call("reconciler.v1.ReconcilerHooks/GetCapabilities", Map.of())
                        .findValuesAsString("kind"))
                .containsExactly("KIND_CLUSTER", "KIND_BACKUP");
        assertThat(hooks.call(
                        "reconciler.v1.ReconcilerHooks/Pre",
                        Map.of("resource_definition", Hooks.bytes(yaml("kind: Backup")))))
                .isEqualTo(hooks.call("reconciler.v1.ReconcilerHooks/Post", Map.of()))
                .isEqualTo(yaml("behavior: BEHAVIOR_CONTINUE"));
    }

    @Test
    void onlyTheTrustedClientGetsInAndCertificatesAreRenewedInPlace(@TempDir Path folder) throws Exception {
        SelfSigned server = SelfSigned.create(folder, "server", "pgbackrest");
        SelfSigned client = SelfSigned.create(folder, "client", "client");
        SelfSigned stranger = SelfSigned.create(Files.createDirectory(folder.resolve("other")), "client", "client");
        Vertx vertx = Vertx.vertx();
        try (Transport transport = new Transport(vertx, rig.shared.config(), Duration.ofSeconds(5))) {
            HooksVerticle verticle = new HooksVerticle(
                    new KubeApi(transport),
                    new Endpoint.MutualTls(
                            "127.0.0.1", 0, new Certificates(server.certificate(), server.key(), client.certificate())),
                    "sidecar:1");
            vertx.deployVerticle(verticle).await();
            Predicate<SelfSigned> getsIn = who -> {
                List<String> address = new ArrayList<>(List.of(
                        "-connect-timeout",
                        "2",
                        "-cacert",
                        server.certificate().toString(),
                        "-servername",
                        "pgbackrest"));
                if (who != null) {
                    address.addAll(List.of(
                            "-cert",
                            who.certificate().toString(),
                            "-key",
                            who.key().toString()));
                }
                address.add("127.0.0.1:" + verticle.port());
                try {
                    return Hooks.call(address, "identity.v1.Identity/Probe", Map.of())
                            .path("ready")
                            .asBoolean();
                } catch (TestbedException refused) {
                    return false;
                }
            };
            assertThat(Stream.of(client, stranger, null).map(getsIn::test)).containsExactly(true, false, false);

            SelfSigned.create(folder, "server", "pgbackrest");
            Files.copy(stranger.certificate(), client.certificate(), StandardCopyOption.REPLACE_EXISTING);
            rig.space.until(
                    "the renewed certificates", () -> Optional.of(stranger).filter(getsIn));
        } finally {
            vertx.close().await();
        }
    }

    @Test
    void aRecoveryAppearsAmongTheRestores() {
        rig.start();
        rig.space.apply("""
                {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: db}, spec: {instances: 1,
                  bootstrap: {recovery: {source: old, recoveryTarget: {targetTime: '2026-01-02T03:04:05Z'}}},
                  externalClusters: [{name: old, plugin: {name: pgbackrest.cnpg.opera.com, parameters: {pgbackrestObjectName: r}}}]}}
                ---
                {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: never-restored}, spec: {instances: 1}}""");
        rig.space.patch(Kind.ARCHIVE, "r", "spec: {configuration: {stanza: <shop>}}");
        rig.space.setStatus(Kind.POSTGRES_CLUSTER, "db", "phase: Setting up primary");
        awaitListed("Running", "<shop>");

        rig.space.setStatus(
                Kind.POSTGRES_CLUSTER, "db", "phase: Cluster is unrecoverable and needs manual intervention");
        awaitListed("Failed", "<shop>");
        rig.space.patch(Kind.POSTGRES_CLUSTER, "db", "spec: {replica: {enabled: true, source: old}}");
        rig.space.setStatus(Kind.POSTGRES_CLUSTER, "db", "{currentPrimary: db-1, phase: Setting up primary}");
        awaitListed("Running", "<shop>");
        rig.space.setStatus(Kind.POSTGRES_CLUSTER, "db", "readyInstances: 1");
        JsonNode item = awaitListed("Completed", "<shop>");

        assertThat(Stream.of("kind", "name", "archive", "target")
                        .map(field -> item.path(field).asString()))
                .containsExactly("Recovery", "db", "r", "time 2026-01-02T03:04:05Z");
        assertThat(Rig.http(rig.operator.httpPort(), "/").body())
                .contains("/recoveries/" + rig.space.name() + "/db")
                .doesNotContain("never-restored");
        assertThat(Rig.http(rig.operator.httpPort(), "/recoveries/" + rig.space.name() + "/db")
                        .body())
                .contains("&lt;shop&gt;");
    }

    private JsonNode awaitListed(String phase, String stanza) {
        return rig.space.until(
                "the recovery to be " + phase,
                () -> Optional.of(Json.MAPPER
                                .readTree(Rig.http(rig.operator.httpPort(), "/api/v1/restores")
                                        .body())
                                .at("/items/0"))
                        .filter(item -> item.path("phase").asString("").equals(phase)
                                && item.path("stanza").asString("").equals(stanza)));
    }
}
