package dev.rekindle.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.rekindle.api.Json;
import dev.rekindle.deploy.input.Manifests;
import io.fabric8.kubernetes.api.model.Secret;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

class PlanCommandTest {
    private static final Path EXAMPLES = Path.of("..", "docs", "examples");

    @TempDir
    Path folder;

    private record Result(int exit, String out, String errors) {}

    private static String example(String name) throws IOException {
        return Files.readString(EXAMPLES.resolve(name));
    }

    private static Result run(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter errors = new StringWriter();
        int exit = Main.commandLine()
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(errors, true))
                .execute(arguments);
        return new Result(exit, out.toString(), errors.toString());
    }

    private Result plan(byte[] request) throws IOException {
        return run(
                "plan",
                "--offline",
                "-n",
                "prod",
                "-f",
                Files.write(folder.resolve("request.yaml"), request).toString(),
                EXAMPLES.resolve("saved-backup.yaml").toString());
    }

    private Result plan(String request) throws IOException {
        return plan(request.getBytes(UTF_8));
    }

    @Test
    void theManualShowsWhatItsExamplePrints() throws IOException {
        Result result = plan(example("restore-claims.yaml"));
        assertThat(result.exit()).isZero();
        assertThat(result.out()).contains("would run", "/prod/nightly/shard-b");
        assertThat(Files.readString(EXAMPLES.resolveSibling("command-line.md")))
                .contains(result.out().strip());
    }

    static Stream<Arguments> savedForms() throws IOException {
        String yaml = example("restore-claims.yaml");
        String json =
                Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(Json.readYaml(yaml, JsonNode.class));
        return Stream.of(
                arguments("a byte-order mark", ("\uFEFF" + yaml).getBytes(UTF_8)),
                arguments(
                        "PowerShell's UTF-16 with CRLF",
                        ("\uFEFF" + yaml.replace("\n", "\r\n")).getBytes(StandardCharsets.UTF_16LE)),
                arguments("UTF-16 without a mark", yaml.getBytes(StandardCharsets.UTF_16BE)),
                arguments(
                        "an empty namespace",
                        yaml.replace("name: two-copies", "name: two-copies\n  namespace: ''")
                                .getBytes(UTF_8)),
                arguments("JSON with tabs", json.replace("  ", "\t").getBytes(UTF_8)),
                arguments(
                        "a list",
                        ("{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [" + json + "]}").getBytes(UTF_8)),
                arguments(
                        "empty and foreign documents",
                        ("---\n# nothing\n---\n" + yaml
                                        + "---\n{apiVersion: v1, kind: Service, metadata: {name: db}}\n...\n")
                                .getBytes(UTF_8)),
                arguments(
                        "anchors and merge keys",
                        yaml.replace(
                                        "name: two-copies",
                                        "name: two-copies\n  annotations: &source {name: nightly, namespace: dev}")
                                .replace("    name: nightly\n", "    <<: *source\n")
                                .getBytes(UTF_8)),
                arguments(
                        "KubeBlocks' apiVersion, with a status",
                        (yaml.replace("rekindle.dev", "dataprotection.kubeblocks.io")
                                        + "status: {phase: AsDataSource}\n")
                                .getBytes(UTF_8)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("savedForms")
    void everySavedFormGivesTheSamePlan(String form, byte[] bytes) throws IOException {
        assertThat(plan(bytes)).isEqualTo(plan(example("restore-claims.yaml")));
    }

    @Test
    void aFolderIsReadWithoutItsOtherFiles() throws IOException {
        Result expected = plan(example("restore-claims.yaml"));
        Files.copy(EXAMPLES.resolve("saved-backup.yaml"), folder.resolve("backup.YML"));
        Files.writeString(folder.resolve("notes.txt"), "not: [yaml");
        assertThat(run("plan", "--offline", "-n", "prod", "-f", folder.toString()))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            sourceTargetName:     | sourceTargetname:          | spec.backup.sourceTargetname is no field. Did you mean sourceTargetName?
            volumeSource:         | volumeSorce:               | templates[0].volumeSorce is no field. Did you mean volumeSource?
            name: two-copies      | {name: a, namspace: dev}   | metadata.namspace is no field. Did you mean namespace?
            replicas: 2           | replicas: s3cret           | replicas must be of type integer
            replicas: 2           | replicas: 0                | replicas must be at least 1
            namespace: prod       | namespace: no              | namespace must be of type string, and is of type boolean; put it in quotes
            namespace: prod       | # forgotten                | spec.backup.namespace is required
            timeoutSeconds: 7200  | restoreTime: yesterday     | restoreTime has the wrong form
            name: nightly         | # forgotten                | spec.backup needs exactly one of name and policyName
            timeoutSeconds: 7200  | backup: {}                 | line 11: the key backup appears twice
            timeoutSeconds: 7200  | env: [{value: "s3cret}]    | is not valid YAML or JSON
            timeoutSeconds: 7200  | env: &loop [*loop]         | no finished anchor
            kind: Restore         | kind: Restores             | has the kinds Restore, OpsRequest
            kind: Restore         | Kind: Restore              | it has no kind
            rekindle.dev/v1alpha1 | rekindel.dev/v1alpha1      | has the kinds Restore, OpsRequest
            name: two-copies      | name: Two_Copies           | metadata.name must be
            storage: 20Gi         | storage: 20GB              | storage is no quantity
            '# Fills'             | ```yaml #                  | Remove the Markdown fence
            """)
    void aMistakeGetsTheFileTheFieldAndNoStackTrace(String right, String wrong, String message) throws IOException {
        Result result = plan(example("restore-claims.yaml").replace(right, wrong));
        assertThat(result.errors()).contains("request.yaml", message).doesNotContain("Exception", "s3cret");
        assertThat(result.exit()).isEqualTo(2);
    }

    @Test
    void endlessAndOversizedInputIsRefusedAtItsLimit() throws IOException {
        String laughs = "a0: &a0 [x, x, x, x, x, x, x, x]\n"
                + IntStream.range(1, 20)
                        .mapToObj(n -> "a%d: &a%1$d [%s]\n".formatted(n, ("*a" + (n - 1) + ", ").repeat(8)))
                        .collect(joining());
        for (String endless : List.of(
                "[".repeat(1_000_000),
                "{\"a\": ".repeat(100_000),
                "- ".repeat(100_000),
                "[" + "{},".repeat(5_000_000) + "{}]",
                laughs,
                "[&a " + "x".repeat(1 << 20) + ", *a".repeat(100) + "]")) {
            assertThat(plan(endless)).satisfies(result -> {
                assertThat(result.errors())
                        .contains("the limit is 1000000 values and 16 Mi characters, nested 100 deep");
                assertThat(result.exit()).isEqualTo(2);
            });
        }
        assertThat(plan(new byte[17 << 20]).errors()).contains("limit of 16 MiB");
    }

    @Test
    void aRefusalExitsWithOneAndGivesItsRemedyInBothForms() throws IOException {
        Result refused = plan(example("restore-claims.yaml").replace("shard-b", "shard-c"));
        assertThat(refused.exit()).isEqualTo(1);
        assertThat(refused.out()).contains("would be refused", "SourceTargetUnknown", "one of: shard-a, shard-b");

        JsonNode json = Json.MAPPER.readTree(run(
                        "plan",
                        "--offline",
                        "-n",
                        "prod",
                        "-o",
                        "json",
                        "-f",
                        folder.toString(),
                        EXAMPLES.resolve("saved-backup.yaml").toString())
                .out());
        assertThat(Stream.of("/items/0/outcome", "/items/0/problem/reason")
                        .map(field -> json.at(field).asString()))
                .containsExactly("Refuse", "SourceTargetUnknown");
    }

    @Test
    void helpVersionAndCompletionAnswer() {
        assertThat(run("plan", "--help").out()).contains("--offline", "Exit codes");
        assertThat(run("--version").out()).startsWith("rekindle ");
        assertThat(run("generate-completion").out()).contains("complete -F", "--all-namespaces");
        assertThat(run("stauts").errors()).contains("Did you mean", "status");
    }

    @Test
    void aRequestThatIsAlreadyCancelledWouldNotRun() throws IOException {
        assertThat(plan(example("restore-claims.yaml") + "  cancel: true\n").out())
                .contains("would be refused", "Remove spec.cancel");
        assertThat(plan(example("scale-out-statefulset.yaml") + "  cancel: true\n")
                        .out())
                .contains("would be refused", "Remove spec.cancel");
    }

    @Test
    void aMisspeltKindOfKubeBlocksIsNotPassedOver() throws IOException {
        String yaml = example("restore-claims.yaml");
        assertThat(plan(yaml + "---\n"
                                + yaml.replace("rekindle.dev", "dataprotection.kubeblocks.io")
                                        .replace("kind: Restore", "kind: Restor"))
                        .errors())
                .contains("Restor prod/two-copies", "has the kinds");
    }

    @Test
    void aSecretsStringDataCountsAsItsData() throws IOException {
        Path file = Files.writeString(
                folder.resolve("secret.yaml"),
                example("restore-claims.yaml")
                        + "---\n{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {phrase: x}}");
        assertThat(Json.convert(
                                Manifests.read(List.of(file.toString()), InputStream.nullInputStream(), "prod")
                                        .context()
                                        .get(0),
                                Secret.class)
                        .getData())
                .containsEntry("phrase", "eA==");
    }

    @Test
    void aMalformedDefaultKubeconfigIsNotQuoted() throws IOException {
        System.setProperty(
                "kubeconfig",
                Files.writeString(folder.resolve("config"), "users:\n- user:\n    token: s3cret: x\n")
                        .toString());
        try {
            assertThat(run("status").errors()).contains("kubeconfig").doesNotContain("s3cret", "Exception");
        } finally {
            System.clearProperty("kubeconfig");
        }
    }

    @Test
    void aValueOfTheWrongFormIsToldTheRightForm() throws IOException {
        String repository =
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupRepo, metadata: {name: s3}, spec: {storageProviderRef: s3, pathPrefix: /backups}}";
        Result result = plan(example("restore-claims.yaml") + "---\n" + repository);
        assertThat(result.exit()).isEqualTo(2);
        assertThat(result.errors())
                .contains("spec.pathPrefix has the wrong form", "slashes between folders and none in front");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            spec: {toleration: []} | spec.toleration is not a field
            spec: [                | line 1
            """)
    void aBadJobTemplateStopsTheOperatorBeforeItLooksForACluster(String template, String cause) throws IOException {
        Path file = Files.writeString(folder.resolve("template.yaml"), template);

        Result result = run("operator", "--job-template=" + file, "--kubeconfig=" + folder.resolve("absent"));

        assertThat(result.exit()).isNotZero();
        assertThat(result.errors()).contains("--job-template " + file, cause);
    }

    private static final String CLUSTER = """
        {apiVersion: apps.kubeblocks.io/v1, kind: Cluster, metadata: {name: shop}, spec: {
          restore: {source: {apiGroup: rekindle.dev, kind: Backup, name: nightly, namespace: prod}, parameters: {dataprotection.kubeblocks.io/source-target-name: shard-b}},
          componentSpecs: [{name: db, replicas: 1, volumeClaimTemplates: [{name: data, spec: &volume {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}},
            {name: logs, spec: *volume}]}]}}
        ---
        {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: csi.example.com}
        """;

    @Test
    void aClusterThatNamesUsIsPlannedClaimByClaim() throws IOException {
        Result result = plan(CLUSTER);

        assertThat(result.out())
                .contains(
                        "Cluster prod/shop: would run",
                        "/prod/nightly/shard-b",
                        "data-shop-db-0 gets volume data, logs-shop-db-0 starts empty");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        apiGroup: rekindle.dev | apiGroup: dataprotection.kubeblocks.io | change that field to rekindle.dev
        namespace: prod        | namespace: other                       | Kubernetes drops such a dataSourceRef
        csi.example.com        | rancher.io/local-path                  | ignores dataSourceRef
        shard-b                | shard-c                                | no target named shard-c
        name: data             | name: files                            | It would start empty
        """)
    void aClusterThatWouldNotGetItsDataIsRefused(String right, String wrong, String message) throws IOException {
        Result result = plan(CLUSTER.replace(right, wrong));

        assertThat(result.out()).contains("would be refused", message);
        assertThat(result.exit()).isOne();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        `dataprotection.kubeblocks.io/restore-env: '[{"name": "MODE", "value": "quick"}]'` | MODE
        `dataprotection.kubeblocks.io/restore-env: MODE=quick`                             | must be a JSON list
        `dataprotection.kubeblocks.io/volume-restore-policy: Slowly`                       | Set it to Parallel or Serial
        `tables: orders`                                                                   | tables
        """)
    void aClustersParametersHaveAnEffectOrAreRefused(String parameter, String shown) throws IOException {
        assertThat(plan(CLUSTER.replace("parameters: {", "parameters: {" + parameter + ", "))
                        .out())
                .contains(shown);
    }

    @Test
    void aClustersTimeReachesItsRestore() throws IOException {
        assertThat(plan(CLUSTER.replace("parameters:", "pitr: '2026-03-05T14:00:00Z', parameters:"))
                        .out())
                .contains("would be refused", "Continuous");
    }

    @Test
    void eachShardGetsATargetOfItsOwn() throws IOException {
        String sharded = CLUSTER.replace("shard-b", "db")
                .replace("componentSpecs: [{name: db,", "shardings: [{name: db, shards: 2, template: {")
                .replace("*volume}]}]", "*volume}]}}]");

        assertThat(plan(sharded).out())
                .containsSubsequence("would run", "/prod/nightly/shard-a", "/prod/nightly/shard-b");
        assertThat(plan(sharded.replace("shards: 2", "shards: 3")).out())
                .contains("has 3 shards, but 2 source targets");
    }

    @Test
    void aStatefulSetIsPlannedFromItsBackupSource() throws IOException {
        String set = example("shop/postgres.yaml")
                .replace(
                        "accessModes:",
                        "dataSourceRef: {apiGroup: rekindle.dev, kind: BackupSource, name: shop}\n        accessModes:");
        String source =
                "---\n{apiVersion: rekindle.dev/v1alpha1, kind: BackupSource, metadata: {name: shop}, spec: {backup: {name: nightly, sourceTargetName: shard-a}}}";

        assertThat(plan(set).out()).contains("would wait", "SourceNotFound");
        assertThat(plan(set + source).out())
                .contains("StatefulSet prod/shop: would run", "/prod/nightly/shard-a", "data-shop-0 gets volume data");
        assertThat(plan(set + source.replace("sourceTargetName", "sourceTarget"))
                        .errors())
                .contains("Did you mean sourceTargetName?");
    }

    @Test
    void aRebuildIsNamedAsNotServed() throws IOException {
        assertThat(
                        plan("{apiVersion: operations.kubeblocks.io/v1alpha1, kind: OpsRequest, metadata: {name: r}, spec: {type: RebuildInstance, clusterName: shop}}")
                                .errors())
                .contains("does not serve the type RebuildInstance");
    }
}
