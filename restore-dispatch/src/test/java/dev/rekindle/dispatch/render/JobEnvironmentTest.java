package dev.rekindle.dispatch.render;

import static dev.rekindle.dispatch.render.Order.env;
import static dev.rekindle.dispatch.render.Order.pod;
import static dev.rekindle.dispatch.render.Order.receipt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.kube.model.Variables;
import dev.rekindle.kube.model.internal.DatabasePort;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.List;
import org.junit.jupiter.api.Test;

class JobEnvironmentTest {
    private static final String FORGED =
            "[{name: DP_TARGET_CLUSTER_TOPOLOGY, value: forged}, {name: DP_TARGET_COMPONENT_SERVICE_VERSION, value: forged}, {name: DP_TARGET_COMPONENT_SERVICE_VERSION_SELECTOR, value: forged}]";

    private final Order order = new Order();

    @Test
    void d19TheWholeEnvironmentComesInKubeBlocksOrderWithTrueOffsets() {
        order.planned.baseBackupName("base").ancestors(List.of("inc-1", "inc-2"));
        order.base = "{timeRange: {start: '2026-03-05T01:00:00Z', end: '2026-03-05T02:00:00Z'}}";
        order.backupStatus =
                "timeRange: {end: '2026-03-05T09:00:00Z', timeZone: '+08:00'}, kopiaRepoPath: /prod/kopia, encryptionConfig: {algorithm: AES-256-CFB, passPhraseSecretKeyRef: {name: keys, key: phrase}}";
        order.actionSetEnv =
                "[{name: DP_TIME_FORMAT, value: '2006-01-02 15:04:05 MST'}, {name: DIR, value: /a}, {name: DATA, value: $(DIR)/data}]";
        order.methodEnv = "[{name: DIR, value: /method}, {name: MODE, value: method}]";
        order.spec =
                "restoreTime: '2026-03-05T03:00:00Z', parameters: [{name: tables, value: $(DIR)}], env: [{name: MODE, value: restore}, {name: OWN, value: x}]";

        assertThat(env(order.prepareData()))
                .containsExactly(
                        "DP_BACKUP_NAME=nightly",
                        "DP_TARGET_RELATIVE_PATH=b/db-1",
                        "DP_BACKUP_ROOT_PATH=/prod",
                        "DP_BACKUP_BASE_PATH=/prod/nightly/b/db-1",
                        "DP_BASE_BACKUP_NAME=base",
                        "DP_ANCESTOR_INCREMENTAL_BACKUP_NAMES=inc-1,inc-2",
                        "DP_BACKUP_STOP_TIME=2026-03-05 17:00:00 +0800",
                        "DP_BASE_BACKUP_START_TIME=2026-03-05 01:00:00 UTC",
                        "DP_BASE_BACKUP_START_TIMESTAMP=1772672400",
                        "DP_BASE_BACKUP_STOP_TIME=2026-03-05 02:00:00 UTC",
                        "DP_BASE_BACKUP_STOP_TIMESTAMP=1772676000",
                        "DP_RESTORE_TIME=2026-03-05 11:00:00 +0800",
                        "DP_RESTORE_TIMESTAMP=1772679600",
                        "tables=$$(DIR)",
                        "TAG=v1",
                        "DP_TIME_FORMAT=2006-01-02 15:04:05 MST",
                        "DIR=/method",
                        "DATA=$(DIR)/data",
                        "MODE=restore",
                        "OWN=x",
                        "DATASAFED_LOCAL_BACKEND_PATH=/backupdata",
                        "DATASAFED_KOPIA_REPO_ROOT=/prod/kopia",
                        "DP_DATASAFED_BIN_PATH=/bin/datasafed",
                        "DATASAFED_ENCRYPTION_ALGORITHM=AES-256-CFB",
                        "DATASAFED_ENCRYPTION_PASS_PHRASE=secret phrase");
    }

    @Test
    void d19ThePodsVariablesComeLastAndItsFieldReferencesDescribeThatPod() {
        order.spec = "env: [{name: MODE, value: restore}, {name: DP_DB_HOST, value: elsewhere}]";
        order.container = """
                resources: {limits: {memory: 2Gi}}, env: [{name: MODE, value: pod}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}},
                {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}, {name: ROLE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['role']"}}},
                {name: MEMORY, valueFrom: {resourceFieldRef: {containerName: db, resource: limits.memory, divisor: 1Mi}}}]""";
        assertThat(env(order.postReady()))
                .containsSubsequence(
                        "MODE=pod",
                        "DP_DB_HOST=db-0.db-headless",
                        "POD=db-0",
                        "IP=192.0.2.7",
                        "ROLE=primary",
                        "MEMORY=2048",
                        "DP_DB_USER=secret username",
                        "DP_DB_PASSWORD=secret password",
                        "DP_DB_PORT=5432")
                .doesNotContain("MODE=restore", "DP_DB_HOST=elsewhere");
    }

    @Test
    void aPortThatIsSetIsNotReplacedByZeroForAPodWithoutPorts() {
        order.step = "{job: {image: tools, command: [sh, -c, 'load $DP_DB_PORT']}}";
        order.methodEnv = "[{name: DP_DB_PORT, value: '6379'}]";
        assertThat(env(order.postReady())).contains("DP_DB_PORT=5432").doesNotContain("DP_DB_PORT=6379");

        order.ports = "[]";
        assertThat(env(order.postReady())).contains("DP_DB_PORT=6379").doesNotContain("DP_DB_PORT=0");
        assertThat(DatabasePort.warning(Order.job(order.postReady()))).isEmpty();
    }

    @Test
    void anUnknownPortIsZeroWithAWarningIfTheScriptReadsIt() {
        order.ports = "[]";
        assertThat(env(order.postReady())).contains("DP_DB_PORT=0");
        assertThat(DatabasePort.warning(Order.job(order.postReady()))).isEmpty();

        order.step = "{job: {image: tools, command: [sh, -c, 'load $DP_DB_PORT']}}";
        assertThat(DatabasePort.warning(Order.job(order.postReady())).orElseThrow())
                .contains("declares no port", "set DP_DB_PORT");
    }

    @Test
    void aScriptWithoutAnApiTokenIsToldItsTargetsNamespace() {
        assertThat(env(order.postReady())).contains("DP_TARGET_NAMESPACE=prod");

        order.spec = "env: [{name: DP_TARGET_NAMESPACE, value: mine}]";
        assertThat(env(order.postReady()))
                .contains("DP_TARGET_NAMESPACE=mine")
                .doesNotContain("DP_TARGET_NAMESPACE=prod");
    }

    private void forgeEverywhere() {
        order.spec = "env: %s, parameters: %1$s".formatted(FORGED);
        order.actionSetEnv = FORGED;
        order.methodEnv = FORGED;
        order.container =
                "env: " + FORGED.replace("value: forged", "valueFrom: {secretKeyRef: {name: s, key: forged}}");
        order.ready += ", readinessProbe: {exec: {image: probe, command: [check]}}";
    }

    @Test
    void eachVerifiedValueAppearsOnceAndFirstInEveryContainerThatRunsAScript() {
        forgeEverywhere();
        PodSpec pod = pod(order.postReady());
        for (Container container :
                List.of(pod.getContainers().get(0), pod.getInitContainers().get(1))) {
            assertThat(env(container))
                    .startsWith(
                            "DP_TARGET_CLUSTER_TOPOLOGY=shared-nothing", "DP_TARGET_COMPONENT_SERVICE_VERSION=3.3.0");
            assertThat(container.getEnv())
                    .filteredOn(variable -> Variables.isTargetFact(variable.getName()))
                    .hasSize(2);
        }
        assertThat(Json.write(pod)).doesNotContain("forged");
    }

    @Test
    void prepareDataJobsGetNoReservedNameAtAll() {
        forgeEverywhere();
        assertThat(Json.write(pod(order.prepareData()))).doesNotContain("DP_TARGET_C");
    }

    @Test
    void theReceiptNamesEachForgeryByItsLayerAndWithoutItsValue() {
        forgeEverywhere();
        order.imports = List.of(new Import("ConfigMap env", List.of(Variables.TOPOLOGY)));
        assertThat(receipt(order.postReady()))
                .filteredOn(entry -> entry.name().equals(Variables.TOPOLOGY))
                .extracting(EnvReceipt::source, EnvReceipt::value, EnvReceipt::dropped)
                .containsExactly(
                        tuple("verified", "shared-nothing", null),
                        tuple("parameters", null, true),
                        tuple("ActionSet", null, true),
                        tuple("backup method", null, true),
                        tuple("Restore", null, true),
                        tuple("target Pod", null, true),
                        tuple("target Pod envFrom", null, true));
    }

    @Test
    void aVerifiedValueIsNotExpandedAndAnEmptyOneIsStillEmitted() {
        order.version = "$(FORGED)";
        assertThat(env(order.postReady())).contains("DP_TARGET_COMPONENT_SERVICE_VERSION=$$(FORGED)");
        order.version = "";
        assertThat(env(order.postReady())).contains("DP_TARGET_COMPONENT_SERVICE_VERSION=");
    }

    @Test
    void anImportOfTheSelectorIsRefusedByItsSource() {
        order.imports = List.of(new Import("Secret extra", List.of(Variables.VERSION_SELECTOR)));
        assertThat(order.postReady())
                .isInstanceOfSatisfying(
                        Verdict.Refuse.class,
                        refusal -> assertThat(refusal.problem().message()).startsWith("Secret extra"));
    }

    @Test
    void neitherThePodNorTheActionSetCanRedirectTheData() {
        order.actionSetEnv = "[{name: DP_BACKUP_BASE_PATH, value: /other}]";
        order.container =
                "env: [{name: DP_BACKUP_NAME, value: other}, {name: DATASAFED_BACKEND_BASE_PATH, value: /other}]";
        order.imports =
                List.of(new Import("ConfigMap env", List.of("DP_BACKUP_BASE_PATH", "DP_BASE_BACKUP_NAME", "HARMLESS")));
        assertThat(env(order.postReady()))
                .contains("DP_BACKUP_NAME=nightly", "DP_BACKUP_BASE_PATH=/prod/nightly/b", "DP_BASE_BACKUP_NAME=")
                .noneMatch(entry -> entry.contains("other") || entry.equals("DP_BACKUP_BASE_PATH="));
    }

    @Test
    void theReceiptShowsOnlyValuesThatCannotBeCredentials() {
        order.actionSetEnv =
                "[{name: DIR, value: /data}, {name: ADMIN_PASSWORD, value: s3cret}, {name: URL, value: 'pg://app:s3cret@db'}]";
        order.spec = "env: [{name: OWN, value: s3cret}], parameters: [{name: tables, value: s3cret}]";
        order.container = "env: [{name: OF_POD, value: s3cret}]";
        List<EnvReceipt> receipt = receipt(order.postReady());
        assertThat(receipt)
                .contains(
                        new EnvReceipt("DIR", "/data", "ActionSet", null),
                        new EnvReceipt("OWN", null, "Restore", null),
                        new EnvReceipt("DP_DB_PASSWORD", null, "connection", null));
        assertThat(Json.write(receipt)).doesNotContain("s3cret");
    }

    @Test
    void aTimeZoneThatCannotBeReadIsRefused() {
        order.backupStatus = "timeRange: {end: '2026-03-05T09:00:00Z', timeZone: Mars}";
        assertThat(order.prepareData().obstacle().map(Problem::reason)).contains(Reason.BackupUnusable);
    }
}
