package dev.rekindle.deploy;

import static dev.rekindle.kube.Async.each;

import dev.rekindle.deploy.forecast.Forecast;
import dev.rekindle.deploy.forecast.Forecaster;
import dev.rekindle.deploy.input.Manifests;
import dev.rekindle.kube.control.Kube;
import io.fabric8.kubernetes.client.Config;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "plan",
        description =
                "Shows what a Restore, an OpsRequest, a run of a RestoreDrill or the claims of a BackupSource would do, and writes nothing.",
        sortOptions = false,
        exitCodeOnExecutionException = 3,
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:Every request would run, or wait.",
            "1:A request would be refused.",
            "2:The input is bad.",
            "3:The cluster cannot be read."
        })
@SuppressWarnings({"FieldCanBeFinal", "FieldCanBeLocal"}) // picocli sets the fields.
final class PlanCommand implements Callable<Integer> {
    @CommandLine.Spec
    private CommandLine.Model.@Nullable CommandSpec spec;

    @Option(
            names = {"-f", "--filename"},
            required = true,
            arity = "1..*",
            paramLabel = "PATH",
            description =
                    "A file, a folder, or - for standard input. Other objects in them count as if they were in the cluster.")
    private List<String> paths = new ArrayList<>();

    @Option(
            names = "--offline",
            description = "Reads only the files, which must then hold the Backups and their ActionSets.")
    private boolean offline;

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAME",
            description = "The namespace of objects that name none. By default the context's namespace.")
    private @Nullable String namespace;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "text|json",
            description = "The format of the plan.")
    private Terminal.Format format = Terminal.Format.text;

    @CommandLine.Mixin
    private ClusterOptions clusterOptions = new ClusterOptions();

    @CommandLine.Mixin
    private ImageOptions imageOptions = new ImageOptions();

    @CommandLine.Mixin
    private AccountOptions accountOptions = new AccountOptions();

    @Override
    public Integer call() {
        Optional<Config> cluster = offline ? Optional.empty() : Optional.of(clusterOptions.config());
        String defaultNamespace = Optional.ofNullable(namespace)
                .or(() -> cluster.map(Config::getNamespace))
                .orElse("default");
        Manifests manifests = Manifests.read(paths, System.in, defaultNamespace);
        try (ClusterConnection connection = new ClusterConnection(cluster)) {
            Forecaster forecaster = new Forecaster(
                    Kube.assemble(
                            connection.vertx(), connection.readOnly(manifests.context()), Set.of(), Clock.systemUTC()),
                    imageOptions.images(),
                    offline,
                    accountOptions.key());
            List<Forecast> forecasts = connection.await(() -> each(manifests.requests(), forecaster::forecast));
            print(forecasts);
            return forecasts.stream().anyMatch(forecast -> forecast.outcome() == Forecast.Outcome.Refuse) ? 1 : 0;
        }
    }

    private void print(List<Forecast> forecasts) {
        Terminal terminal = Terminal.of(spec);
        switch (format) {
            case json -> terminal.prettyJson(Map.of("items", forecasts));
            case text -> forecasts.forEach(new PlanPrinter(terminal)::print);
        }
    }
}
