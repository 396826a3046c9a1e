package dev.rekindle.deploy;

import static dev.rekindle.kube.Async.each;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.deploy.forecast.Forecast;
import dev.rekindle.deploy.forecast.Forecaster;
import dev.rekindle.deploy.input.Manifests;
import dev.rekindle.kube.control.Kube;
import io.fabric8.kubernetes.client.Config;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "plan",
        description = "Shows what a Restore or OpsRequest would do, and writes nothing.",
        sortOptions = false,
        exitCodeOnExecutionException = 3,
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:It would run, or wait.",
            "1:It would be refused.",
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
            description = "For objects that name none. Otherwise the context's.")
    private @Nullable String namespace;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "text|json",
            description = "The form of the plan.")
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
        Manifests manifests = Manifests.read(
                paths,
                System.in,
                Optional.ofNullable(namespace)
                        .or(() -> cluster.map(Config::getNamespace))
                        .orElse("default"));
        try (Connection connection = new Connection(cluster)) {
            Forecaster forecaster = new Forecaster(
                    Kube.assemble(
                            connection.vertx(), connection.readOnly(manifests.context()), Set.of(), Clock.systemUTC()),
                    imageOptions.images(),
                    offline,
                    accountOptions.key());
            List<Forecast> forecasts = connection.await(() -> each(manifests.requests(), forecaster::forecast));
            Terminal terminal = Terminal.of(spec);
            if (format == Terminal.Format.json) {
                terminal.json(Map.of("items", forecasts), false);
            } else {
                forecasts.forEach(forecast -> {
                    print(terminal, 0, forecast);
                    Stream.concat(Stream.of(forecast), forecast.restores().stream())
                            .flatMap(part -> part.decidedLater().stream())
                            .distinct()
                            .forEach(note -> terminal.line(2, "Later:   " + note));
                    terminal.line(0, "\n");
                });
            }
            return forecasts.stream().anyMatch(forecast -> forecast.outcome() == Forecast.Outcome.Refuse) ? 1 : 0;
        }
    }

    private static void print(Terminal terminal, int indent, Forecast forecast) {
        boolean refused = forecast.outcome() == Forecast.Outcome.Refuse;
        // The name of a scale-out's Restore starts with the request's UID, which does not exist yet.
        String title = indent == 0
                ? forecast.kind() + " " + forecast.namespace() + "/" + forecast.name()
                : "Restore " + forecast.name().replaceFirst("^0{8}", "<uid>");
        terminal.heading(
                indent,
                title,
                refused
                        ? "would be refused"
                        : "would " + forecast.outcome().name().toLowerCase(Locale.ROOT),
                refused);
        Optional.ofNullable(forecast.problem())
                .filter(problem -> indent == 0)
                .ifPresent(problem -> terminal.line(2, problem.reason() + ": " + problem.message()));
        Optional.ofNullable(forecast.scaleOut()).ifPresent(plan -> {
            plan.parts()
                    .forEach(part -> terminal.line(
                            2,
                            "%s %s from %d to %d replicas, adding %s"
                                    .formatted(
                                            forecast.newCluster() == null ? "Scale:  " : "Create: ",
                                            part.name(),
                                            part.fromReplicas(),
                                            part.toReplicas(),
                                            part.instances().stream()
                                                    .map(ScaleOutPlan.NewInstance::name)
                                                    .collect(joining(", ")))));
            Stream.ofNullable(forecast.newCluster())
                    .flatMap(cluster -> cluster.secrets().stream())
                    .forEach(secret -> terminal.line(2, "Secret:  " + secret));
            plan.warnings().forEach(warning -> terminal.line(2, "Warning: " + warning));
        });
        forecast.restores().forEach(restore -> print(terminal, indent + 2, restore));
        Optional.ofNullable(forecast.plan())
                .ifPresent(plan -> terminal.source(indent + 2, plan, forecast.restoreTime()));
        for (Forecast.PlannedJob job : forecast.jobs()) {
            String destination = job.claims().isEmpty()
                    ? Optional.ofNullable(job.targetPod())
                            .map(pod -> "Pod " + pod)
                            .orElse("a Pod chosen later")
                    : job.claims().entrySet().stream()
                            .map(claim -> claim.getKey() + " at " + claim.getValue())
                            .collect(joining(", "));
            terminal.line(
                    indent + 2,
                    "Job:     %s reads %s%s into %s%s"
                            .formatted(
                                    job.step(),
                                    job.backupName(),
                                    job.sourcePod() == null ? "" : " (" + job.sourcePod() + ")",
                                    destination,
                                    job.image() == null ? "" : ", with image " + job.image()));
            terminal.variables(indent + 11, job.env());
        }
    }
}
