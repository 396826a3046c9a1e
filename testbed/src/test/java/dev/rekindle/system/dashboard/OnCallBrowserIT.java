package dev.rekindle.system.dashboard;

import static dev.rekindle.system.rig.ApiRig.ONE_CLAIM;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static dev.rekindle.system.rig.ApiRig.TWO_TARGETS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.LostCluster;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.system.rig.SilentProxy;
import io.fabric8.kubernetes.client.ConfigBuilder;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** The dashboard when things go wrong, and the pages of a chain, a new Cluster and a recovery. */
class OnCallBrowserIT extends InBrowser {

    private String staleSeconds() {
        return Rig.http(rig.operator.probePort(), "/metrics")
                .body()
                .lines()
                .filter(line -> line.startsWith("rekindle_cache_stale_seconds"))
                .findAny()
                .orElseThrow()
                .split(" ", 2)[1];
    }

    /** A proxy that closes every connection stands in for the stopped API server, which other tests share. */
    @Test
    void everyPageSaysSinceWhenItIsStaleAndRecovers() throws IOException {
        try (SilentProxy proxy = new SilentProxy(URI.create(rig.shared.config().getMasterUrl()))) {
            rig.start(new ConfigBuilder(rig.shared.config())
                    .withMasterUrl(proxy.url())
                    .build());
            open("/");
            assertThat(staleSeconds()).isEqualTo("0.0");
            proxy.setDown(true);

            await("because the operator cannot reach the API server");
            browser.photograph("stale");
            assertThat(Stream.of("/backups", "/stanzas", "/restores/a/b"))
                    .allSatisfy(path -> assertThat(
                                    Rig.http(rig.operator.httpPort(), path).body())
                            .containsPattern("stale since <time>20"));
            assertThat(Rig.http(rig.operator.httpPort(), "/api/v1/restores")
                            .headers()
                            .firstValue("Rekindle-Stale-Since"))
                    .isPresent();
            assertThat(staleSeconds()).isNotEqualTo("0.0");

            rig.restore("meanwhile", ONE_CLAIM);
            proxy.setDown(false);
            awaitText("to be current", text -> text.contains("meanwhile") && !text.contains("stale"));
            assertThat(staleSeconds()).isEqualTo("0.0");
            rig.stop();
        }
    }

    @Test
    void aRestoreAppearsOnceItExistsAndAFailureSaysWhatToDo() throws IOException {
        String name = "r".repeat(65);
        rig.backup(rig.space, "b".repeat(40), PHYSICAL, "");
        openRestore(name);
        await("or you may not see it");
        rig.restore(name, "backup: {name: %s, namespace: '%%{namespace}'}, ".formatted("b".repeat(40)) + ONE_CLAIM);
        await("Path of the data");
        rig.fail(rig.running());

        assertThat(await("What to do")).contains("the Job's log", "create a new Restore");
        rig.awaitSettled(name);
        rig.space.setStatus(
                Kind.RESTORE,
                name,
                "conditions: [{type: Ready, status: 'False', reason: JobFailed, lastTransitionTime: '2026-03-05T12:00:00Z', message: \"It ended with exit code 1. Last log lines:\\n\"}]");
        assertThat(await("exit code 1.")).doesNotContain("Last log lines");
        browser.photograph("failed");
        rig.restore("long-backup", "backup: {name: %s, namespace: '%%{namespace}'}".formatted("x".repeat(65)));
        open("/");
        assertThat(await("BackupNotFound")).contains("exit code 1.").doesNotContain("Last log lines");
        browser.photograph("long-names");
    }

    @Test
    void aMissingBackupGetsItsNearestNamesWhereTheViewerMaySeeThem() {
        rig.backup(PHYSICAL, "");
        rig.backup(rig.space, "weekly", PHYSICAL, "");
        rig.restore("r", "backup: {name: nihgtly, namespace: '%{namespace}'}");
        openRestore("r");
        await("exist in namespace " + rig.space.name() + ": nightly, weekly");

        String token = tokenFor("rekindle.dev", "restores");
        rig.httpAuth = true;
        rig.start();
        browser.driver.manage().deleteAllCookies();
        open("/sign-in");
        await("Paste a Kubernetes token");
        openRestore("r");
        browser.find("input[name=token]").sendKeys("wrong", Keys.ENTER);
        await("does not know that token");
        browser.find("input[name=token]").sendKeys(token, Keys.ENTER);

        assertThat(await("nihgtly does not exist")).doesNotContain("weekly");
        open("/?q=%");
        assertThat(await("percent sign")).doesNotContain("TokenReview");
        browser.driver.manage().deleteAllCookies();
    }

    @Test
    void aFailedScaleOutAndACancelledRestoreShowHowTheyEnded() {
        rig.statefulSet(0);
        rig.backup(PHYSICAL, "");
        rig.scaleOut("grow", 1, "");
        rig.fail(rig.running());
        rig.awaitEnd("grow", OpsPhase.Failed, Reason.JobFailed);
        open("/requests/" + rig.space.name() + "/grow");
        assertThat(await("db-1\tFailed"))
                .contains("of step prepareData-0 failed")
                .doesNotContain("Pending");

        rig.restore("r", ONE_CLAIM);
        rig.running();
        openRestore("r");
        await("new claim");
        rig.space.patch(Kind.RESTORE, "r", "spec: {cancel: true}");
        assertThat(await("Removed claims data")).contains("nightly\tCancelled").doesNotContain("Failed");
        assertThat(await("data\nremoved")).doesNotContain("new claim");
    }

    @Test
    void theSearchFindsEveryNameAndTheControlsAgreeWithTheList() {
        rig.statefulSet(0);
        rig.backup(PHYSICAL, TWO_TARGETS.replace("name: b", "name: west"));
        rig.backup(rig.space, "dump", ApiRig.LOGICAL, "");
        rig.database("primary-0");
        rig.scaleOut("grow", 1, "sourceTargetName: west");
        rig.restore("load", "backup: {name: dump, namespace: '%{namespace}'}, " + ApiRig.INTO_PODS);
        rig.restore("lost", "backup: {name: absent, namespace: '%{namespace}', sourceTargetName: east}");
        rig.running(2);
        Map.of(
                        "grow",
                        2,
                        "west",
                        2,
                        "east",
                        1,
                        "data-db-1",
                        2,
                        "primary-0",
                        1,
                        "failed",
                        1,
                        "Running+grow",
                        2,
                        "absent+FAILED",
                        1)
                .forEach((words, matches) -> {
                    open("/?q=" + words);
                    await(matches + " in all");
                });

        open("/?state=Failed");
        await("1 in all");
        assertThat(browser.evaluate("document.forms[0].state.value")).isEqualTo("Failed");
        open("/");
        browser.find("input[name=q]").sendKeys("east", Keys.ENTER);
        await("1 in all");
        browser.driver.navigate().back();
        await("4 in all");
        rig.space.until(
                "the search box to be empty",
                () -> Optional.of(browser.evaluate("document.forms[0].q.value")).filter(""::equals));
        browser.driver.navigate().forward();
        await("1 in all");
        assertThat(browser.evaluate("document.forms[0].q.value")).isEqualTo("east");
    }

    @Test
    void aSelectionPausesUpdatesVisiblyAndUpdatesKeepScrollAndFocus() {
        rig.backup(PHYSICAL, "");
        rig.restore("r", ApiRig.claims(20, "Serial"));
        openRestore("r");
        await("data-19");
        browser.evaluate("(box => { box.focus(); box.scrollTop = 120; })(document.getElementById('claims'))");
        rig.succeed(rig.running());
        rig.space.until(
                "the second Job",
                () -> Optional.of(browser.evaluate("document.querySelectorAll('details').length"))
                        .filter(Long.valueOf(2)::equals));

        browser.evaluate("getSelection().selectAllChildren(document.querySelector('h1'))");
        await("Live updates are paused");
        rig.space.patch(Kind.RESTORE, "r", "spec: {cancel: true}");
        rig.dashboard("r", RestorePhase.Cancelled);
        browser.driver.executeAsyncScript("refresh().then(arguments[0])");
        assertThat(browser.text()).doesNotContain("Cancelled");
        browser.evaluate("getSelection().removeAllRanges()");

        assertThat(await("Cancelled")).doesNotContain("paused");
        assertThat(browser.evaluate("document.activeElement.id + ' ' + document.activeElement.scrollTop"))
                .isEqualTo("claims 120");
    }

    @Test
    void theChainOfANewClusterIsShownWithWhatWasChosen() throws IOException {
        rig.window(rig.space);
        Stream.of("log", "base").forEach(backup -> rig.describe(rig.space, backup, 1));
        LostCluster.request(
                rig.space, "back", "shop", "backupPolicyName: policy, restorePointInTime: '2026-03-05 15:00:00+01'");
        rig.running();
        open("/requests/" + rig.space.name() + "/back");
        assertThat(await("Account Secrets from the Backup"))
                .contains(
                        "Restore of Cluster shop", "shop-db-0", "holds 2026-03-05T14:00:00Z, which lies in the window");
        browser.photograph("new-cluster");

        rig.space.until(
                "the link to the Restore",
                () -> Optional.ofNullable(browser.evaluate("document.querySelector('.list a')?.href")));
        browser.evaluate("document.querySelector('.list a').click()");
        assertThat(await("Path of the data"))
                .containsSubsequence(
                        "base\nFull",
                        "log\nContinuous",
                        "replayed up to 2026-03-05T14:00:00Z",
                        "data-shop-db-0",
                        "prepareData-1 · log\tNot started");
        browser.photograph("chain");
    }

    @Test
    void aRecoveryIsFollowedUntilItsClusterIsReady() throws IOException {
        rig.space.apply(Rig.example("cnpg-recovery.yaml"));
        String name = Meta.name(rig.space.list(Kind.POSTGRES_CLUSTER).get(0));
        open("/?kind=Recovery");
        await("1 in all");
        browser.evaluate("document.querySelector('.list a').click()");
        assertThat(await("Recovery of a CloudNativePG Cluster")).contains(name).doesNotContain("Completed");
        browser.photograph("recovery");

        rig.space.setStatus(Kind.POSTGRES_CLUSTER, name, "{currentPrimary: first, readyInstances: 1}");
        await("Completed");
    }
}
