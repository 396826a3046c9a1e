package dev.rekindle.system.dashboard;

import static dev.rekindle.system.rig.ApiRig.INTO_PODS;
import static dev.rekindle.system.rig.ApiRig.LOGICAL;
import static dev.rekindle.system.rig.ApiRig.ONE_CLAIM;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static dev.rekindle.system.rig.ApiRig.TWO_TARGETS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.testbed.Space;
import java.io.IOException;
import java.net.URLEncoder;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

class BrowserIT extends InBrowser {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";
    private static final String PASSWORD = "planted-password";

    @Test
    void theListFillsLiveFiltersByKeyboardAndLeadsToEachPage() throws IOException {
        open("/");
        await("Nothing has been restored yet");
        browser.photograph("empty");
        browser.evaluate("window.neverReloaded = true");

        rig.statefulSet(0);
        rig.backup(PHYSICAL, TWO_TARGETS);
        rig.scaleOut("grow", 2, "sourceTargetName: b");
        rig.restore("ambiguous", ONE_CLAIM);
        await("SourceTargetAmbiguous");
        rig.running(2).stream()
                .filter(job ->
                        Pods.claimNames(job.getSpec().getTemplate().getSpec()).contains("data-db-1"))
                .forEach(rig::succeed);
        await("Restored Backup");
        assertThat(browser.evaluate("window.neverReloaded")).isEqualTo(true);
        browser.photograph("list");

        browser.find("input[name=q]").sendKeys("StatefulSet", Keys.ENTER);
        assertThat(await("1 in all")).contains("grow").doesNotContain("ambiguous");
        assertThat(browser.driver.getCurrentUrl()).contains("q=StatefulSet");
        browser.evaluate("document.querySelector('.list a').click()");
        assertThat(await("db from 1 to 3 replicas")).contains("data-db-2");
        browser.photograph("request");
        browser.evaluate("document.querySelector('.list tr:last-child a').click()");
        assertThat(await("Path of the data")).contains("data-db-2", "/nightly/b", "Processing");

        browser.evaluate("document.querySelector('details').open = false");
        rig.succeed(rig.running());
        await("Restored Backup");
        assertThat(browser.evaluate("document.querySelector('details').open")).isEqualTo(false);

        rig.stop();
        await("Live updates have stopped");
        browser.photograph("stream-down");
    }

    @Test
    void theStanzasPageFollowsAnArchivesStatus() throws IOException {
        open("/");
        browser.find("header a[href='/stanzas']").click();
        await("No stanza has been reported");

        String healthy = """
                checkedAt: '%s', recoveryWindow: {start: '2026-01-01T03:00:01Z', end: '2026-01-08T11:57:00Z'},
                lastBackup: {id: 20260101-025500F_20260108-025900I, stoppedAt: '2026-01-08T03:00:00Z'}""".formatted(Instant.now().truncatedTo(ChronoUnit.SECONDS));
        reportStanzas(rig.space, """
                shop: {cluster: shop, %s}, billing: {cluster: billing, %1$s,
                  lastBackupFailedAt: '2026-01-09T03:00:00Z', lastFailure: {work: Backup, failedAt: '2026-01-09T03:00:00Z', message: '%s'}}, retired: {checkedAt: '2026-01-01T00:00:00Z'}""".formatted(healthy, MARKUP));

        assertThat(await("Recoverable")).contains("Failing", "Stale", "2026-01-08T11:57:00Z", MARKUP);
        browser.photograph("stanzas");
    }

    @Test
    void markupStaysTextAndAPlantedPasswordAppearsNowhere() throws IOException {
        rig.cluster("replicas: 1, serviceVersion: 15.0.0", "env: [{name: PGPASSWORD, value: " + PASSWORD + "}]");
        rig.backup(
                LOGICAL
                        + ", env: [{name: BANNER, value: '%s'}, {name: API_TOKEN, value: %s}]"
                                .formatted(MARKUP, PASSWORD),
                "");
        rig.restore(
                "r",
                "backup: {name: nightly, namespace: '%%{namespace}', sourceTargetName: '%s'}, env: [{name: OWN, value: %s}, {name: DP_TARGET_CLUSTER_TOPOLOGY, value: %2$s}], "
                                .formatted(MARKUP, PASSWORD)
                        + INTO_PODS);
        rig.awaitRestore("r", Reason.WaitingForPod);
        rig.fail(rig.running());
        Restore failed = rig.awaitFailure("r", Reason.JobFailed);
        // No kubelet runs here to give a log, so the test writes the tail that the operator would have.
        rig.space.setStatus(
                Kind.RESTORE,
                "r",
                failed.status()
                        .withAllActions(List.of(failed.status()
                                .allActions()
                                .get(0)
                                .withMessage("Container restore ended with exit code 1. Last log lines:\n" + MARKUP))));
        open("/restores/" + rig.space.name() + "/r");

        assertThat(await("Last log lines"))
                .contains(
                        "sourceTargetName is " + MARKUP,
                        "BANNER\t" + MARKUP,
                        "lines:\n" + MARKUP,
                        "verified",
                        "dropped",
                        "the expected version");
        assertThat(browser.evaluate("document.querySelectorAll('main img').length"))
                .isEqualTo(0L);
        browser.photograph("restore");
        open("/?q=" + URLEncoder.encode("\">" + MARKUP, UTF_8));
        await("Nothing matches");
        assertThat(browser.evaluate("document.querySelectorAll('main img').length"))
                .isEqualTo(0L);

        assertThat(Stream.of("/", "/api/v1/restores", "/restores/" + rig.space.name() + "/r")
                        .map(path -> Rig.http(rig.operator.httpPort(), path)))
                .allSatisfy(answer -> {
                    assertThat(answer.body()).contains(rig.space.name()).doesNotContain(PASSWORD);
                    assertThat(answer.headers()
                                    .firstValue("Content-Security-Policy")
                                    .orElseThrow())
                            .startsWith("default-src 'none'")
                            .doesNotContain("unsafe");
                });
        assertThat(Rig.http(rig.operator.probePort(), "/metrics").body())
                .doesNotContain(PASSWORD, rig.space.name())
                .contains(
                        "rekindle_restores{phase=\"Failed\",reason=\"JobFailed\"} 1.0",
                        "rekindle_restore_duration_seconds_count{phase=\"Failed\"} 1",
                        "rekindle_dropped_variables_total 1.0",
                        "rekindle_restore_blocked_seconds_total{reason=\"WaitingForPod\"}",
                        "rekindle_queue_depth{controller=\"restore\"}",
                        "rekindle_api_calls_total{method=\"PUT\",result=\"ok\"}");
    }

    private static void reportStanzas(Space in, String stanzas) {
        in.apply(
                "{apiVersion: pgbackrest.cnpg.opera.com/v1, kind: Archive, metadata: {name: store}, spec: {configuration: {repositories: []}}}");
        in.setStatus(Kind.ARCHIVE, "store", "stanzas: {%s}".formatted(stanzas));
    }

    private void failingRestore(Space in, String name) {
        in.apply(
                "{apiVersion: rekindle.dev/v1alpha1, kind: Restore, metadata: {name: %s}, spec: {backup: {name: absent, namespace: '%%{namespace}'}}}"
                        .formatted(name));
        in.await(Kind.RESTORE, name, restore -> restore.status().ended() && !Records.hasFinalizer(restore));
    }

    @Test
    void aUserOfOneNamespaceSeesNothingOfAnother() throws IOException {
        String token = tokenFor("rekindle.dev", "restores");
        rig.httpAuth = true;
        rig.start();
        failingRestore(rig.other, "theirs");
        failingRestore(rig.space, "ours");
        assertThat(Stream.of(
                                "/",
                                "/stanzas",
                                "/api/v1/stanzas",
                                "/api/v1/restores",
                                "/api/v1/requests",
                                "/api/v1/events")
                        .map(path -> get(path, "wrong", HttpResponse.BodyHandlers.discarding())
                                .statusCode()))
                .containsOnly(401);

        open("/");
        browser.find("input[name=token]").sendKeys("wrong", Keys.ENTER);
        await("does not know that token");
        browser.photograph("sign-in");
        browser.find("input[name=token]").sendKeys(token, Keys.ENTER);
        await("ours");
        assertThat(browser.driver.getPageSource()).doesNotContain("theirs", rig.other.name(), token);
        assertThat(browser.evaluate("document.cookie")).isEqualTo("");
        open("/restores/" + rig.other.name() + "/theirs");
        await("or you may not see it");
        browser.photograph("error");
        assertThat(get("/api/v1/restores?namespace=" + rig.other.name(), token, HttpResponse.BodyHandlers.ofString())
                        .body())
                .isEqualTo("{\"items\":[]}");

        Stream.of(rig.other, rig.space).forEach(space -> reportStanzas(space, "any: {}"));
        assertThat(rig.space.until(
                        "the stanza to be listed",
                        () -> Optional.of(get("/api/v1/stanzas", token, HttpResponse.BodyHandlers.ofString())
                                        .body())
                                .filter(body -> body.contains(rig.space.name()))))
                .doesNotContain(rig.other.name());

        try (Stream<String> events = get("/api/v1/events", token, HttpResponse.BodyHandlers.ofLines())
                .body()) {
            failingRestore(rig.other, "theirs-too");
            failingRestore(rig.space, "ours-too");
            assertThat(events.filter(line -> line.contains("-too")).findFirst().orElseThrow())
                    .contains("ours-too")
                    .doesNotContain("theirs");
        }
    }
}
