package dev.rekindle.system.dashboard;

import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.ChosenBackup;
import dev.rekindle.deploy.Tuning;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.Drills;
import dev.rekindle.system.rig.Rig;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.interactions.Actions;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The page /backups, and the JSON route, the command and the metrics that show the same. */
class BackupsBrowserIT extends InBrowser {

    private final Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);

    private Instant hoursAgo(int hours) {
        return now.minus(Duration.ofHours(hours));
    }

    /** Windows from 10 to 7 hours ago, and from 4 hours ago until now. */
    private void twoWindows() {
        String continuous = PHYSICAL.replace("Full", "Continuous");
        rig.backup(
                rig.space,
                "old-log",
                continuous,
                "timeRange: {start: '%s', end: '%s'}".formatted(hoursAgo(11), hoursAgo(7)));
        rig.backup(
                rig.space, "old-base", PHYSICAL, "totalSize: 3Mi, completionTimestamp: '%s'".formatted(hoursAgo(10)));
        rig.backup(
                rig.space,
                "log",
                continuous,
                "phase: Running, timeRange: {start: '%s', end: '%s'}".formatted(hoursAgo(5), Instant.now()));
        rig.backup(rig.space, "base", PHYSICAL, "totalSize: 3Mi, completionTimestamp: '%s'".formatted(hoursAgo(4)));
    }

    private void click(String css) {
        new Actions(browser.driver).moveToElement(browser.find(css)).click().perform();
    }

    private String manifest() {
        return (String) browser.evaluate("document.getElementById('manifest').textContent");
    }

    @Test
    void aMomentPickedOnTheTimelineGivesAManifestThatRestoresIt() throws IOException {
        open("/");
        browser.find("header a[href='/backups']").click();
        await("Nothing is backed up");
        twoWindows();
        rig.backup(rig.other, "broken", PHYSICAL, "phase: Failed, failureReason: '<b>No space</b>'");
        open("/backups");
        assertThat(await("1 of 2 protected"))
                .containsSubsequence(
                        "Not protected",
                        "NoUsableBase",
                        "Last failure: broken",
                        "Protected",
                        hoursAgo(10) + " to " + hoursAgo(7),
                        "6.0 MiB");
        assertThat(
                        browser.evaluate(
                                "['window', 'gap', 'base'].map(part => document.querySelectorAll('svg .' + part).length).join()"))
                .isEqualTo("2,1,2");
        assertThat(browser.driver.getPageSource()).contains("&lt;b&gt;No space");
        browser.photograph("backups");

        click("svg .gap");
        await("lies in no window");
        click("svg .base");
        await("It reads old-base.");
        assertThat(manifest()).contains("name: \"old-base\"").doesNotContain("restoreTime");
        click("svg .window");
        await("It reads old-base, then old-log.");
        browser.photograph("pick");
        rig.space.apply(manifest());

        ChosenBackup choice = rig.space
                .await(
                        Kind.RESTORE,
                        Meta.name(rig.space.list(Kind.RESTORE).get(0)),
                        restore -> restore.status().plan() != null)
                .status()
                .plan()
                .choice();
        assertThat(choice.backupName()).isEqualTo("old-log");
        assertThat(Instant.parse(choice.restoreTime())).isBetween(hoursAgo(9), hoursAgo(8));
    }

    @Test
    void aKubeBlocksPolicyAndACloudNativePgClusterGetManifestsOfTheirOwn() {
        twoWindows();
        Stream.of("log", "base").forEach(backup -> {
            rig.describe(rig.space, backup, 1);
            rig.space.patch(Kind.BACKUP, backup, "metadata: {labels: {dataprotection.kubeblocks.io/cluster-uid: old}}");
        });
        open("/backups/policies/" + rig.space.name() + "/policy");
        await("kind: OpsRequest");
        rig.space.apply(manifest());
        assertThat(ApiRig.env(rig.running())).containsEntry("DP_BACKUP_NAME", "base");

        rig.space.apply("""
            {apiVersion: pgbackrest.cnpg.opera.com/v1, kind: Archive, metadata: {name: store}, spec: {configuration: {repositories: []}}}
            ---
            {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: pg}, spec: {plugins: [{name: pgbackrest.cnpg.opera.com, parameters: {pgbackrestObjectName: store}}]}}""");
        rig.space.setStatus(
                Kind.ARCHIVE,
                "store",
                "stanzas: {pg: {checkedAt: '%1$s', recoveryWindow: {start: '%2$s', end: '%1$s'}, lastBackup: {id: F, stoppedAt: '%2$s'}}}"
                        .formatted(now, hoursAgo(3)));
        open("/backups/clusters/" + rig.space.name() + "/pg?time=" + hoursAgo(1));
        assertThat(await("recovers a new Cluster")).contains("Protected");
        PostgresCluster recovered = new PostgresCluster(Json.readYaml(manifest(), JsonNode.class));
        assertThat(recovered.uses())
                .containsExactly(new PostgresCluster.Use(PostgresCluster.Role.RECOVERY, "store", "pg"));
        assertThat(recovered.target().time())
                .isEqualTo(hoursAgo(1).toString().replace('T', ' ').replace("Z", "+00"));
        assertThat(rig.rekindle("backups").text()).containsPattern("pg \\(CloudNativePG\\) +yes");
    }

    @Test
    void aPolicyIsShownOnlyToWhoeverMayListItsBackups() {
        twoWindows();
        rig.window(rig.other);
        String backups = tokenFor("dataprotection.kubeblocks.io", "backups");
        String restores = tokenFor("rekindle.dev", "restores");
        rig.httpAuth = true;
        rig.start();
        BiFunction<String, String, HttpResponse<String>> get =
                (path, token) -> get(path, token, HttpResponse.BodyHandlers.ofString());

        assertThat(Stream.of("/backups", "/api/v1/policies")).allSatisfy(path -> {
            assertThat(get.apply(path, backups).body())
                    .contains(rig.space.name())
                    .doesNotContain(rig.other.name());
            assertThat(get.apply(path, restores).body()).doesNotContain(rig.space.name());
            assertThat(get.apply(path, "wrong").statusCode()).isEqualTo(401);
        });
        assertThat(get.apply("/backups/policies/" + rig.other.name() + "/policy", backups)
                        .statusCode())
                .isEqualTo(404);
    }

    @Test
    void theCommandTheRouteAndTheMetricsAgree() {
        twoWindows();
        rig.restore("stuck", "backup: {name: unfinished, namespace: '%{namespace}'}, cancel: true");
        rig.backup(rig.space, "unfinished", PHYSICAL, "phase: Running");
        rig.restore("waiting", "backup: {name: unfinished, namespace: '%{namespace}'}, " + ApiRig.ONE_CLAIM);
        rig.awaitRestore("waiting", Reason.BackupNotReady);
        rig.space.setStatus(Kind.BACKUP, "log", "timeRange: {end: '%s'}".formatted(hoursAgo(1)));
        assertThat(Rig.http(rig.operator.probePort(), "/metrics").body())
                .doesNotContain("rekindle_policy", rig.space.name());
        rig.tuning = Tuning.DEFAULT.withPolicyMetrics(true);
        rig.start();

        ObjectNode served = (ObjectNode) Json.MAPPER
                .readTree(Rig.http(rig.operator.httpPort(), "/api/v1/policies").body())
                .at("/items/0");
        ObjectNode printed = (ObjectNode) Json.MAPPER
                .readTree(rig.rekindle("backups", "policy", "-o", "json").text())
                .at("/items/0");
        assertThat(printed.without("dataAgeSeconds")).isEqualTo(served.without("dataAgeSeconds"));
        assertThat(served.propertyNames())
                .contains("namespace", "name", "protected", "reason", "message", "windows", "lastBackup", "nextRun")
                .doesNotContain("isProtected");
        assertThat(served.at("/windows/1/end").asString()).isEqualTo(hoursAgo(1).toString());
        assertThat(rig.rekindle("backups").text())
                .contains("no: ArchiverLagging", "1h0m", "and 1 more", "Check its archiver's Pod");
        String dashboard = "--dashboard=http://127.0.0.1:";
        assertThat(rig.rekindle("backups", "policy", dashboard + rig.operator.httpPort())
                        .text())
                .contains("/policy: ", hoursAgo(10) + " to " + hoursAgo(7), "old-base");
        assertThat(rig.rekindle("backups", dashboard + rig.operator.probePort()).text())
                .contains("answered 404");
        assertThat(rig.rekindle("backups", "--dashboard=localhost:8080").text()).contains("needs an address like");
        assertThat(rig.rekindle("backups", "polcy"))
                .isEqualTo(new Rig.Printed(
                        1,
                        "rekindle: There is no policy or CloudNativePG Cluster polcy in namespace %s. The nearest policies are: policy.%n"
                                .formatted(rig.space.name())));
        String labels = "kind=\"BackupPolicy\",namespace=\"%s\",policy=\"policy\"".formatted(rig.space.name());
        assertThat(Rig.http(rig.operator.probePort(), "/metrics").body())
                .contains(
                        "rekindle_policy_protected{" + labels + "} 0.0",
                        "rekindle_policy_fault{" + labels + ",reason=\"ArchiverLagging\"} 1.0",
                        "rekindle_policy_window_seconds{" + labels + "} 10800.0",
                        "rekindle_request_blocked{kind=\"Restore\",name=\"waiting\",namespace=\"%s\",reason=\"BackupNotReady\"} 1.0"
                                .formatted(rig.space.name()))
                .doesNotContain("name=\"stuck\"");
    }

    @Test
    void aDrillsRunsArePlottedAndAFailedRestoreEndsTheProtection() throws IOException {
        twoWindows();
        rig.tuning = Tuning.DEFAULT.withPolicyMetrics(true);
        rig.start();
        // One drill runs at a time, so this one would queue behind the next for as long as that one's Job runs.
        new Drills(rig.other)
                .once(
                        "stranger",
                        "backup: {policyName: policy, namespace: %s}".formatted(rig.space.name()),
                        Reason.ConsentMissing);
        Drills drills = new Drills(rig.space);
        drills.apply("weekly", "backup: {policyName: policy, method: method}, objectives: {recoverySeconds: 600}");
        rig.succeed(rig.running());
        rig.succeed(rig.running());
        drills.result("weekly", 1, Reason.Passed);
        drills.runNow("weekly", "again");
        rig.fail(drills.runningJob("PrepareData"));
        drills.result("weekly", 2, Reason.RestoreFailed);

        open("/backups");
        assertThat(await("Drill weekly: RestoreFailed"))
                .contains("Not protected", "DrillFailed", "Last proof", ", unchecked", "objective of 600 s")
                .doesNotContain("stranger");
        assertThat(
                        browser.evaluate(
                                "[...document.querySelectorAll('svg.runs > *')].map(part => part.getAttribute('class')).join()"))
                .isEqualTo("good,bad,objective");
        browser.photograph("drills");
        assertThat(rig.rekindle("backups").text()).contains("LAST PROOF", "restored in ", "no: DrillFailed");
        assertThat(rig.rekindle("backups", "policy", "--dashboard", "http://127.0.0.1:" + rig.operator.httpPort())
                        .text())
                .contains("Drill:    weekly, RestoreFailed");
        String labels = "{drill=\"weekly\",namespace=\"%s\"} ".formatted(rig.space.name());
        assertThat(Rig.http(rig.operator.probePort(), "/metrics").body())
                .contains(
                        "rekindle_drill_passed" + labels + "0.0",
                        "rekindle_drill_overdue" + labels + "0.0",
                        "rekindle_drill_recovery_seconds" + labels,
                        "rekindle_drill_last_proof_timestamp_seconds" + labels);
    }
}
