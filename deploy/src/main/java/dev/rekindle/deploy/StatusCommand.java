package dev.rekindle.deploy;

import static java.util.Comparator.comparing;

import dev.rekindle.api.restore.Restore;
import dev.rekindle.deploy.input.InputException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.web.view.Inventory;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.Config;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description = "Shows Restores and OpsRequests: all in a table, or one in full.",
        sortOptions = false,
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:Shown. With NAME and --watch: it succeeded.",
            "1:Not found, or the cluster cannot be read. With NAME and --watch: it did not succeed.",
            "2:Bad usage."
        })
@SuppressWarnings({"FieldCanBeFinal", "FieldCanBeLocal"}) // picocli sets the fields.
final class StatusCommand implements Callable<Integer> {

    @CommandLine.Spec
    private CommandLine.Model.@Nullable CommandSpec spec;

    @CommandLine.Parameters(
            arity = "0..1",
            paramLabel = "NAME",
            description = "The name of a Restore, or else of an OpsRequest.")
    private @Nullable String name;

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAME",
            description = "The namespace. By default the context's namespace.")
    private @Nullable String namespace;

    @Option(
            names = {"-A", "--all-namespaces"},
            description = "Lists the objects of every namespace.")
    private boolean allNamespaces;

    @Option(
            names = {"-w", "--watch"},
            description = "Prints a line for each change. With NAME, stops when that object has ended.")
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
        if (name != null && allNamespaces) {
            throw new InputException("A name is looked up in one namespace. Use -n instead of -A.");
        }
        Config cluster = clusterOptions.config();
        String scope = namespaceToList(cluster);
        try (ClusterConnection connection = new ClusterConnection(Optional.of(cluster))) {
            requireInstalled(connection, cluster, scope);
            Inventory inventory = list(connection, scope);
            Optional<HasMetadata> named = Optional.ofNullable(name).map(wanted -> find(inventory, scope, wanted));
            if (watch) {
                return new StatusWatcher(Terminal.of(spec), format, named).watch(connection, scope);
            }
            StatusPrinter printer = new StatusPrinter(Terminal.of(spec), format, inventory, Instant.now());
            named.ifPresentOrElse(printer::printOne, () -> printer.printAll(scope));
            return 0;
        }
    }

    /** An empty name stands for all namespaces. */
    private String namespaceToList(Config cluster) {
        return allNamespaces ? "" : ClusterOptions.namespace(namespace, cluster);
    }

    private static void requireInstalled(ClusterConnection connection, Config cluster, String scope) {
        if (!connection.await(() -> connection.api().serves(Kind.RESTORE, scope))) {
            throw new StartException("Rekindle is not installed in the cluster at %s. Check the context."
                    .formatted(cluster.getMasterUrl()));
        }
    }

    private static Inventory list(ClusterConnection connection, String scope) {
        KubeApi api = connection.api();
        Inventory inventory = new Inventory();
        connection.await(() -> api.list(Kind.RESTORE, Query.in(scope))).forEach(inventory::add);
        connection.await(() -> api.list(Kind.OPS_REQUEST, Query.in(scope))).forEach(inventory::add);
        return inventory;
    }

    /** If a Restore and an OpsRequest share the name, the Restore is meant. */
    static HasMetadata find(Inventory inventory, String scope, String name) {
        return inventory.newestFirst().stream()
                .filter(object -> Meta.name(object).equals(name))
                .max(comparing(object -> object instanceof Restore))
                .orElseThrow(() -> new StartException(
                        "Namespace %s has no Restore or OpsRequest %s. List them with: rekindle status -A"
                                .formatted(scope, name)));
    }
}
