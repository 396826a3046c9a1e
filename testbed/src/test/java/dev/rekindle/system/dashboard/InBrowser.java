package dev.rekindle.system.dashboard;

import dev.rekindle.system.rig.NewClusterRig;
import dev.rekindle.testbed.TestbedException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Optional;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What every test in the browser has: one Chromium for the class, and a rig for the test. */
@Tag("own-crds")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class InBrowser {

    final Browser browser = new Browser();

    NewClusterRig rig;

    @RegisterExtension
    final BeforeEachCallback startRig = context -> {
        rig = new NewClusterRig();
        rig.beforeEach(context);
    };

    @RegisterExtension
    final AfterEachCallback stopRig = context -> rig.afterEach(context);

    @AfterAll
    void quit() {
        browser.close();
    }

    String url(String path) {
        return "http://127.0.0.1:" + rig.operator.httpPort() + path;
    }

    void open(String path) {
        browser.driver.get(url(path));
    }

    void openRestore(String name) {
        open("/restores/" + rig.space.name() + "/" + name);
    }

    String await(String words) {
        return awaitText("to say " + words, text -> text.contains(words));
    }

    String awaitText(String what, Predicate<String> wanted) {
        try {
            return rig.space.until(
                    "the page " + what, () -> Optional.of(browser.text()).filter(wanted));
        } catch (TestbedException gaveUp) {
            throw new AssertionError(gaveUp.getMessage() + " It says:\n" + browser.text(), gaveUp);
        }
    }

    /** A token that may list these resources in the test's own namespace. */
    String tokenFor(String group, String resource) {
        rig.space.apply("""
            {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %2$s}, rules: [{apiGroups: [%1$s], resources: [%2$s], verbs: [list]}]}
            ---
            {apiVersion: v1, kind: ServiceAccount, metadata: {name: %2$s}}
            ---
            {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %2$s}, roleRef: {kind: Role, name: %2$s}, subjects: [{kind: ServiceAccount, name: %2$s}]}""".formatted(group, resource));
        return rig.shared
                .client
                .serviceAccounts()
                .inNamespace(rig.space.name())
                .withName(resource)
                .tokenRequest()
                .getStatus()
                .getToken();
    }

    <T> HttpResponse<T> get(String path, String token, HttpResponse.BodyHandler<T> body) {
        return HttpClient.newBuilder()
                .proxy(HttpClient.Builder.NO_PROXY)
                .build()
                .sendAsync(
                        HttpRequest.newBuilder(URI.create(url(path)))
                                .header("Authorization", "Bearer " + token)
                                .build(),
                        body)
                .join();
    }
}
