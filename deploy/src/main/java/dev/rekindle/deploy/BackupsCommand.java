package dev.rekindle.deploy;

import static java.util.Objects.requireNonNull;

import dev.rekindle.dp.protection.internal.Protection;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.Spelling;
import dev.rekindle.web.view.internal.ProtectionSurvey;
import java.net.URI;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "backups",
        description = "Shows whether each database is protected, and to which moments it can be restored.",
        sortOptions = false,
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:Shown, whether protected or not.",
            "1:Not found, or the cluster cannot be read.",
            "2:Bad usage."
        })
@SuppressWarnings({"FieldCanBeFinal", "FieldCanBeLocal"}) // picocli sets the fields.
final class BackupsCommand implements Callable<Integer> {

    @CommandLine.Spec
    private CommandLine.Model.@Nullable CommandSpec spec;

    @CommandLine.Parameters(
            arity = "0..1",
            paramLabel = "POLICY",
            description = "A policy or a CloudNativePG Cluster to show in full.")
    private @Nullable String name;

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAME",
            description = "The namespace. By default the context's namespace.")
    private @Nullable String namespace;

    @Option(
            names = {"-A", "--all-namespaces"},
            description = "Looks in every namespace.")
    private boolean allNamespaces;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "text|json",
            description = "The form of the output.")
    private Terminal.Format format = Terminal.Format.text;

    @Option(
            names = "--dashboard",
            paramLabel = "URL",
            description =
                    "Asks the operator's dashboard instead of the API server, which is faster with thousands of Backups. Its token, if it needs one, is read from REKINDLE_TOKEN.")
    private @Nullable URI dashboard;

    @CommandLine.Mixin
    private ClusterOptions clusterOptions = new ClusterOptions();

    @Override
    public Integer call() {
        String scope = allNamespaces
                ? ""
                : Objects.requireNonNullElseGet(
                        namespace, () -> ClusterOptions.namespace(null, clusterOptions.config()));
        List<Protection> all = dashboard == null
                ? fromApiServer(scope)
                : new DashboardClient(
                                dashboard,
                                Optional.ofNullable(System.getenv("REKINDLE_TOKEN"))
                                        .map(String::strip)
                                        .filter(token -> !token.isEmpty()))
                        .protection(scope);
        List<Protection> rows = all.stream()
                .filter(row -> name == null || name.equals(row.name()))
                .toList();
        if (name != null && rows.isEmpty()) {
            List<String> known = all.stream().map(Protection::name).toList();
            throw new StartException(
                    "There is no policy or CloudNativePG Cluster %s in %s. The nearest policies are: %s."
                            .formatted(name, describe(scope), Text.list(Spelling.nearest(name, known, 5))));
        }
        new BackupsPrinter(Terminal.of(spec), format).print(rows, name != null, describe(scope));
        return 0;
    }

    private List<Protection> fromApiServer(String scope) {
        ProtectionSurvey survey;
        try (ClusterConnection connection = new ClusterConnection(Optional.of(clusterOptions.config()))) {
            survey = connection.await(() -> new ListedSurvey(connection.api(), scope).read());
        }

        Stream.of(Kind.BACKUP, Kind.POSTGRES_CLUSTER)
                .filter(survey.unlisted()::contains)
                .forEach(kind -> requireNonNull(spec)
                        .commandLine()
                        .getErr()
                        .printf(
                                "rekindle: You may not list the %s of %s in %s, so those databases are left out.%n",
                                kind.plural(), kind.apiVersion(), describe(scope)));
        if (survey.unlisted().contains(Kind.DRILL)) {
            requireNonNull(spec)
                    .commandLine()
                    .getErr()
                    .printf(
                            "rekindle: You may not list the RestoreDrills in %s, so their results are left out.%n",
                            describe(scope));
        }
        return survey.judge(any -> true, any -> true, Instant.now());
    }

    private static String describe(String scope) {
        return scope.isEmpty() ? "any namespace" : "namespace " + scope;
    }
}
