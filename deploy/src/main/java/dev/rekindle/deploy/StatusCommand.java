package dev.rekindle.deploy;

import static java.util.Comparator.comparing;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.deploy.input.InputException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.WatchSpec;
import dev.rekindle.kube.watch.Watches;
import dev.rekindle.web.view.Inventory;
import dev.rekindle.web.view.RequestView;
import dev.rekindle.web.view.RestoreView;
import dev.rekindle.web.view.Summary;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.Config;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description = "Shows Restores and scale-outs: a table, or one in full.",
        sortOptions = false,
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:Shown. With NAME and --watch: it succeeded.",
            "1:Not found, or the cluster cannot be read. With NAME and --watch: it did not succeed.",
            "2:Bad usage."
        })
@SuppressWarnings({"FieldCanBeFinal", "FieldCanBeLocal"}) // picocli sets the fields.
final class StatusCommand implements Callable<Integer> {
    private static final List<String> COLUMNS =
            List.of("NAMESPACE", "NAME", "KIND", "PHASE", "BACKUP", "TARGET", "PROGRESS", "DURATION", "REASON");

    @CommandLine.Spec
    private CommandLine.Model.@Nullable CommandSpec spec;

    @CommandLine.Parameters(arity = "0..1", paramLabel = "NAME", description = "A Restore, or else an OpsRequest.")
    private @Nullable String name;

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAME",
            description = "Otherwise the context's.")
    private @Nullable String namespace;

    @Option(
            names = {"-A", "--all-namespaces"},
            description = "Lists those of every namespace.")
    private boolean everywhere;

    @Option(
            names = {"-w", "--watch"},
            description = "Prints a line for each change. With NAME, until that has ended.")
    private boolean watch;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "text|json",
            description = "With --watch, json is one object on each line.")
    private Terminal.Format format = Terminal.Format.text;

    @CommandLine.Mixin
    private ClusterOptions clusterOptions = new ClusterOptions();

    @Override
    public Integer call() throws InterruptedException {
        if (name != null && everywhere) {
            throw new InputException("A name is looked up in one namespace. Use -n instead of -A.");
        }
        Config cluster = clusterOptions.config();
        String scope = everywhere
                ? ""
                : Optional.ofNullable(namespace)
                        .or(() -> Optional.ofNullable(cluster.getNamespace()))
                        .orElse("default");
        Terminal terminal = Terminal.of(spec);
        try (Connection connection = new Connection(Optional.of(cluster))) {
            KubeApi api = connection.api();
            if (!connection.await(() -> api.serves(Kind.RESTORE, scope))) {
                throw new StartException("Rekindle is not installed in the cluster at %s. Check the context."
                        .formatted(cluster.getMasterUrl()));
            }
            Inventory inventory = new Inventory();
            connection.await(() -> api.list(Kind.RESTORE, Query.in(scope))).forEach(inventory::add);
            connection.await(() -> api.list(Kind.OPS_REQUEST, Query.in(scope))).forEach(inventory::add);
            Optional<HasMetadata> named = Optional.ofNullable(name)
                    .map(wanted -> inventory.newestFirst().stream()
                            .filter(object -> Meta.name(object).equals(wanted))
                            .max(comparing(HasMetadata::getKind))
                            .orElseThrow(() -> new StartException(
                                    "Namespace %s has no Restore or OpsRequest %s. List them with: rekindle status -A"
                                            .formatted(scope, wanted))));
            if (watch) {
                return follow(connection, scope, named, terminal);
            }
            named.ifPresentOrElse(
                    object -> showOne(terminal, inventory, object), () -> showAll(terminal, inventory, scope));
            return 0;
        }
    }

    private void showAll(Terminal terminal, Inventory inventory, String scope) {
        List<HasMetadata> all = inventory.newestFirst();
        if (format == Terminal.Format.json) {
            terminal.json(
                    Map.of(
                            "items",
                            all.stream().map(object -> view(inventory, object)).toList()),
                    false);
        } else if (all.isEmpty()) {
            terminal.line(
                    0,
                    scope.isEmpty()
                            ? "There is no Restore and no OpsRequest."
                            : "Namespace " + scope + " has no Restore and no OpsRequest. Try -A.");
        } else {
            terminal.table(
                    0,
                    Stream.concat(
                                    Stream.of(COLUMNS),
                                    all.stream()
                                            .map(object -> Summary.of(object, Instant.now()))
                                            .map(row -> List.of(
                                                    row.namespace(),
                                                    row.name(),
                                                    row.kind(),
                                                    row.phase(),
                                                    row.sourceNamespace() + "/" + row.backupName(),
                                                    row.target(),
                                                    row.progress(),
                                                    row.duration(),
                                                    row.reason())))
                            .toList());
        }
    }

    private static Object view(Inventory inventory, HasMetadata object) {
        return object instanceof Restore restore
                ? RestoreView.of(restore, Instant.now())
                : RequestView.of((OpsRequest) object, inventory.restores(), Instant.now());
    }

    private void showOne(Terminal terminal, Inventory inventory, HasMetadata object) {
        if (format == Terminal.Format.json) {
            terminal.json(view(inventory, object), false);
            return;
        }
        Summary row = Summary.of(object, Instant.now());
        terminal.heading(
                0,
                row.kind() + " " + ObjectKey.of(object),
                row.phase(),
                row.tone().equals("bad"));
        terminal.line(2, row.reason() + ": " + row.message());
        if (object instanceof Restore restore) {
            Optional.ofNullable(restore.status().plan())
                    .ifPresent(
                            plan -> terminal.source(2, plan, restore.getSpec().restoreTime()));
            RestoreView view = RestoreView.of(restore, Instant.now());
            view.actions().forEach(action -> {
                terminal.line(
                        2,
                        "Job:     %s (%s) is %s%s"
                                .formatted(
                                        action.job(),
                                        action.name(),
                                        action.status(),
                                        action.target() == null
                                                ? ""
                                                : ", for Pod " + action.target().name()));
                terminal.line(11, action.message());
                terminal.variables(11, action.env());
            });
            terminal.line(2, view.cleanUp().isEmpty() ? "" : "After:   " + view.cleanUp());
        } else {
            RequestView view = RequestView.of((OpsRequest) object, inventory.restores(), Instant.now());
            view.warnings().forEach(warning -> terminal.line(2, "Warning: " + warning));
            terminal.table(
                    2,
                    view.instances().stream()
                            .map(instance -> List.of(
                                    instance.name(),
                                    instance.status(),
                                    instance.restoreName().isEmpty() ? "" : "Restore " + instance.restoreName(),
                                    instance.restorePhase(),
                                    instance.message()))
                            .toList());
            view.loads()
                    .forEach(load -> terminal.line(
                            2,
                            "Load:    %s by Restore %s  %s"
                                    .formatted(load.component(), load.restoreName(), load.restorePhase())));
            terminal.line(2, view.cleanUp().isEmpty() ? "" : "After:   " + view.cleanUp());
        }
    }

    private int follow(Connection connection, String scope, Optional<HasMetadata> named, Terminal terminal)
            throws InterruptedException {
        Watches watches = new Watches(
                connection.api(),
                scope.isEmpty() ? Set.of() : Set.of(scope),
                List.of(WatchSpec.whole(Kind.RESTORE), WatchSpec.whole(Kind.OPS_REQUEST)));
        BlockingQueue<Optional<HasMetadata>> changes = new LinkedBlockingQueue<>();
        Stream.of(Kind.RESTORE, Kind.OPS_REQUEST)
                .forEach(kind -> watches.cache(kind).listen((key, topics) -> {
                    if (named.map(one -> one.getKind().equals(kind.name())
                                    && ObjectKey.of(one).equals(key))
                            .orElse(true)) {
                        changes.add(watches.cache(kind).get(key).map(HasMetadata.class::cast));
                    }
                }));
        connection.vertx().deployVerticle(watches).await();
        Map<String, String> printed = new HashMap<>();
        while (true) {
            Optional<HasMetadata> change = changes.take();
            Optional<Summary> row = change.map(object -> Summary.of(object, Instant.now()));
            row.ifPresent(now -> {
                String line = "%s %s/%s  %s  %s  %s: %s"
                        .formatted(
                                now.kind(),
                                now.namespace(),
                                now.name(),
                                now.phase(),
                                now.progress(),
                                now.reason(),
                                Text.oneLine(now.message()));
                if (line.equals(printed.put(Meta.uid(change.orElseThrow()), line))) {
                    return;
                }
                if (format == Terminal.Format.json) {
                    terminal.json(now, true);
                } else {
                    terminal.line(0, Instant.now().truncatedTo(ChronoUnit.SECONDS) + "  " + line);
                }
            });
            if (named.isPresent() && row.map(Summary::ended).orElse(true)) {
                terminal.line(0, row.isEmpty() && format == Terminal.Format.text ? name + " was deleted." : "");
                return row.filter(last -> last.tone().equals("good")).isPresent() ? 0 : 1;
            }
        }
    }
}
