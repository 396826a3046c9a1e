package dev.rekindle.system.rig;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.compatibility.Release;
import dev.rekindle.deploy.Main;
import dev.rekindle.deploy.Operator;
import dev.rekindle.deploy.Settings;
import dev.rekindle.deploy.Tuning;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.AccountKey;
import dev.rekindle.testbed.OperatorProcess;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.TestCluster;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.client.Config;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import tools.jackson.databind.JsonNode;

/** For each test: two namespaces of its own in the shared cluster, and an operator that serves only those. */
public class Rig implements BeforeEachCallback, AfterEachCallback {
    public final TestCluster.Form form;
    public SharedCluster shared;
    public Space space;
    public Space other;
    public Operator operator;
    public boolean standalone;
    public boolean httpAuth;
    public Set<String> furtherNamespaces = Set.of();
    public Tuning tuning = Tuning.DEFAULT;
    public Clock clock = Clock.systemUTC();
    public Optional<AccountKey> accountKey = Optional.empty();
    public JobImages images = new JobImages("", "kubectl");

    public Rig(TestCluster.Form form) {
        this.form = form;
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        shared = SharedCluster.of(context, form);
        space = Space.create(shared.client, "dev");
        other = Space.create(shared.client, "prod");
    }

    @Override
    public void afterEach(ExtensionContext context) {
        stop();
        space.list(Kind.RESTORE).forEach(Rig::assertCoherent);
        // It has no namespace, so the next test's operator would take it up.
        if (space.find(Kind.BACKUP_REPO, space.name()).isPresent()) {
            space.patch(Kind.BACKUP_REPO, space.name(), "metadata: {finalizers: []}");
            space.delete(Kind.BACKUP_REPO, space.name());
        }
    }

    /** What must hold of any Restore, at whatever moment its operator was stopped. */
    private static void assertCoherent(Restore restore) {
        RestoreStatus status = restore.status();
        boolean completed = status.phase() == RestorePhase.Completed;
        assertThat(Conditions.isMet(status.conditions(), Conditions.READY)).isEqualTo(completed);
        assertThat(status.completionTimestamp() != null).isEqualTo(status.ended());
        if (status.ended()) {
            assertThat(status.allActions()).noneMatch(action -> action.status() == RestoreAction.State.Processing);
        }
        if (completed) {
            assertThat(status.plan().steps())
                    .allSatisfy(step -> assertThat(status.actionsOf(step))
                            .isNotEmpty()
                            .allMatch(action -> action.status() == RestoreAction.State.Completed));
        }
    }

    public void start() {
        start("operator");
    }

    /** With one of the faults of faults.yaml. */
    public void start(String fault) {
        start(shared.as(fault, SharedCluster.OPERATORS));
    }

    public void start(Config config) {
        stop();
        operator = Operator.start(
                config,
                Settings.local(
                                standalone,
                                Stream.concat(Stream.of(space.name(), other.name()), furtherNamespaces.stream())
                                        .collect(toSet()),
                                images,
                                httpAuth)
                        .withAccountKey(accountKey)
                        .withClock(clock),
                tuning);
    }

    public void stop() {
        if (operator != null) {
            operator.close();
            operator = null;
        }
    }

    /** In the spec, the Backup is nightly of the test's own namespace unless it says otherwise. */
    public void restore(String name, String spec) {
        space.apply(
                "{apiVersion: rekindle.dev/v1alpha1, kind: Restore, metadata: {name: %s}, spec: {%s%s}}"
                        .formatted(
                                name,
                                spec.contains("backup:") ? "" : "backup: {name: nightly, namespace: '%{namespace}'}, ",
                                spec),
                Map.of("other", other.name()));
    }

    public static Condition ready(List<Condition> conditions) {
        return Conditions.find(conditions, Conditions.READY).orElseGet(Condition::new);
    }

    /** Once its Ready condition has the reason and the words. */
    public Restore awaitRestore(String name, Reason reason, String... words) {
        return space.await(
                Kind.RESTORE,
                name,
                restore -> says(restore.status().conditions(), restore.status().ended(), reason, words));
    }

    public OpsRequest awaitRequest(String name, Reason reason, String... words) {
        return space.await(
                Kind.OPS_REQUEST,
                name,
                request -> says(request.status().conditions(), request.status().ended(), reason, words));
    }

    private static boolean says(List<Condition> conditions, boolean ended, Reason reason, String... words) {
        Condition ready = ready(conditions);
        boolean says =
                reason.name().equals(ready.getReason()) && Stream.of(words).allMatch(ready.getMessage()::contains);
        assertThat(says || !ended)
                .as("ended with %s: %s", ready.getReason(), ready.getMessage())
                .isTrue();
        return says;
    }

    /** Once it has failed in this way and has cleaned up. */
    public Restore awaitFailure(String name, Reason reason, String... words) {
        assertThat(awaitRestore(name, reason, words).status().phase()).isEqualTo(RestorePhase.Failed);
        return awaitSettled(name);
    }

    public Restore awaitSettled(String name) {
        return space.await(Kind.RESTORE, name, restore -> restore.status().ended() && !Records.hasFinalizer(restore));
    }

    /** Without those that are being deleted, which only a controller manager would finish off. */
    public List<String> claims() {
        return space.list(Kind.CLAIM).stream()
                .filter(claim -> !Meta.terminating(claim))
                .map(Meta::name)
                .toList();
    }

    public List<String> events(String about) {
        return space.list(Kind.EVENT).stream()
                .filter(event -> event.getInvolvedObject().getName().equals(about))
                .map(Event::getReason)
                .toList();
    }

    public void awaitEvents(String about, String... reasons) {
        space.until(
                "the Events " + List.of(reasons),
                () -> Optional.of(events(about)).filter(seen -> seen.containsAll(List.of(reasons))));
    }

    public static HttpResponse<String> http(int port, String path) {
        return HttpClient.newBuilder()
                .proxy(HttpClient.Builder.NO_PROXY)
                .build()
                .sendAsync(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                                .build(),
                        HttpResponse.BodyHandlers.ofString())
                .join();
    }

    /** The dashboard's view of a Restore, once it shows the phase. */
    public JsonNode dashboard(String name, RestorePhase phase) {
        return space.until(
                "the dashboard to show " + name,
                () -> Optional.of(Json.MAPPER.readTree(
                                http(operator.httpPort(), "/api/v1/restores/" + space.name() + "/" + name)
                                        .body()))
                        .filter(view -> view.path("phase").asString("").equals(phase.name())));
    }

    /** What a run of the command line has printed, on both streams. */
    public record Printed(int exit, String text) {}

    /** Runs the command line in the test's namespace. */
    public Printed rekindle(String... arguments) {
        StringWriter text = new StringWriter();
        PrintWriter writer = new PrintWriter(text, true);
        Stream<String> cluster =
                Stream.of("--kubeconfig", shared.cluster.kubeconfig().toString(), "-n", space.name());
        int exit = Main.commandLine()
                .setOut(writer)
                .setErr(writer)
                .execute(Stream.concat(Stream.of(arguments), cluster).toArray(String[]::new));
        return new Printed(exit, text.toString());
    }

    public static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A manifest of the manual, as it stands there. */
    public static String example(String name) {
        return read(Path.of("..", "docs", "examples", name));
    }

    public void awaitGone(Kind<?> kind, String name) {
        space.until(
                kind.name() + " " + name + " to go",
                () -> Optional.of(space.all(kind).withName(name).get() == null).filter(gone -> gone));
    }

    /** The released operator in place of today's, with the same settings. */
    public OperatorProcess startReleased() {
        stop();
        return new OperatorProcess(
                Release.FIRST.operator(),
                shared.cluster.kubeconfig(),
                "",
                "--standalone",
                "--namespaces=" + space.name() + "," + other.name(),
                "--datasafed-image=" + images.datasafed(),
                "--exec-image=" + images.exec());
    }
}
