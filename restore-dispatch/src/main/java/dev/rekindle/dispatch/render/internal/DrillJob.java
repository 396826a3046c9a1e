package dev.rekindle.dispatch.render.internal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.drill.DrillSpec;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Variables;
import dev.rekindle.kube.model.internal.JobTemplate;
import dev.rekindle.kube.model.internal.RunAs;
import dev.rekindle.kube.model.internal.ShellScript;
import dev.rekindle.kube.model.internal.Volumes;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Builds a drill's check or scratch server. Both run a database with production's data, so neither gets an API token, a
 * cloud identity, the repository, a Secret of the Backup's, or a mesh's proxy.
 *
 * @param actionSet the ActionSet that the run's plan names, if it names one and that exists
 * @param ofBackup the parameters that the Backup was taken with
 */
public record DrillJob(DrillQuestions.JobOrder order, Optional<ActionSet> actionSet, List<Parameter> ofBackup) {
    public static final String CONTAINER = "check";

    private static final ShellScript QUERY_CLUSTER = ShellScript.load(DrillJob.class, "query-cluster.sh");

    /** An annotation on the Job: the variables whose values are not masked in its log, separated by spaces. */
    private static final String SHOWN = "rekindle.dev/shown-variables";

    public static DrillPlan planOf(DrillQuestions.JobOrder order) {
        return requireNonNull(requireNonNull(order.drill().status().current()).plan());
    }

    public static Set<String> shownIn(Job job) {
        return Stream.of(Meta.annotation(job, SHOWN).orElse("").split(" ")).collect(toSet());
    }

    private DrillPlan plan() {
        return planOf(order);
    }

    private DrillSpec spec() {
        return order.drill().getSpec();
    }

    private Optional<DrillSpec.Check> check() {
        return Optional.ofNullable(spec().check()).filter(any -> !isScratchServer());
    }

    private boolean isScratchServer() {
        return DrillQuestions.SCRATCH_SERVER.equals(order.metadata().getLabels().get(Labels.JOB_ROLE));
    }

    public Verdict<Job> render(JobImages images) {
        JobImages withoutIdentity = new JobImages(
                images.datasafed(),
                images.exec(),
                images.registries(),
                images.pullSecrets(),
                Map.of(),
                images.podTemplate());
        Environment environment = environment();
        ObjectMeta metadata = order.metadata()
                .edit()
                .addToLabels("sidecar.istio.io/inject", "false")
                .addToAnnotations(SHOWN, shownOf(environment))
                .build();
        return command()
                .then(command -> image(environment).map(image -> container(image, command, environment)))
                .map(container -> new JobTemplate(container, withoutIdentity)
                        .podAnnotations(Map.of("linkerd.io/inject", "disabled")))
                .map(template ->
                        isScratchServer() ? template : template.neverReady().safeToRepeat())
                .map(template ->
                        order.server().map(server -> beside(server, template)).orElseGet(() -> onClaims(template)))
                .map(template -> template.build(metadata, 0));
    }

    private static String shownOf(Environment environment) {
        return environment.receipt().stream()
                .filter(entry -> entry.value() != null)
                .map(EnvReceipt::name)
                .collect(joining(" "));
    }

    private static JobTemplate beside(Pod server, JobTemplate template) {
        return template.tolerationsOf(server).runAs(RunAs.of(server).orNobody());
    }

    private JobTemplate onClaims(JobTemplate template) {
        new TreeMap<>(plan().mounts())
                .forEach((claim, path) -> template.mount(Volumes.ofClaim(Names.fit(claim), claim), path));
        Optional.ofNullable(spec().schedulingSpec()).ifPresent(template::scheduling);
        return template.keepVolumeModes()
                .runAs(RunAs.parse(requireNonNull(plan().runAs())).orElseThrow());
    }

    private Container container(String image, List<String> command, Environment environment) {
        ContainerBuilder container = JobTemplate.container(CONTAINER, image, command)
                .withEnv(environment.variables())
                .withResources(spec().containerResources());
        if (isScratchServer()) {
            container
                    .withNewReadinessProbe()
                    .withPeriodSeconds(1)
                    .withNewTcpSocket()
                    .withNewPort(DrillQuestions.SCRATCH_PORT)
                    .endTcpSocket()
                    .endReadinessProbe();
        }
        return container.build();
    }

    private Verdict<List<String>> command() {
        Optional<List<String>> own = check().map(DrillSpec.Check::command).filter(command -> !command.isEmpty());
        if (own.isPresent() || order.server().isPresent()) {
            return Verdict.go(own.orElseGet(QUERY_CLUSTER::command));
        }
        String annotation = isScratchServer() ? Labels.SCRATCH_SERVER : Labels.DRILL_CHECK;
        return actionSet
                .flatMap(found -> Meta.annotation(found, annotation))
                .map(script -> Verdict.go(List.of("bash", "-euc", script)))
                .orElseGet(() -> lost("its annotation " + annotation));
    }

    private Verdict<String> image(Environment environment) {
        return check().map(DrillSpec.Check::image)
                .or(() -> order.server()
                        .map(server -> server.getSpec().getContainers().get(0).getImage()))
                .map(Verdict::go)
                .or(() -> actionSet.flatMap(DrillJob::restoreImage).map(environment::image))
                .orElseGet(() -> lost("the restore script whose image is needed"));
    }

    private static Optional<String> restoreImage(ActionSet actionSet) {
        ActionSet.RestoreSteps steps = actionSet.restoreSteps();
        return Stream.concat(
                        Stream.ofNullable(steps.prepareData()),
                        steps.postReady().stream().flatMap(step -> Stream.ofNullable(step.job())))
                .map(ActionSet.JobStep::image)
                .findFirst();
    }

    private <T> Verdict<T> lost(String part) {
        return Verdict.refuse(
                Reason.ActionSetChanged,
                "ActionSet %s is gone, or lacks %s. Apply it again, then run the drill again."
                        .formatted(plan().actionSetName(), part));
    }

    private Environment environment() {
        Environment environment = new Environment();
        actionSet.ifPresent(found -> environment.append(
                Environment.Layer.ACTION_SET,
                found.getSpec().env().stream().filter(Variables::opensNothing).toList()));
        environment.merge(
                Environment.Layer.METHOD,
                plan().variables().stream()
                        .map(variable -> new EnvVar(variable.name(), variable.value(), null))
                        .toList());
        environment.merge(
                Environment.Layer.PARAMETERS,
                Stream.concat(ofBackup.stream(), spec().parameters().stream())
                        .map(parameter -> Environment.literal(parameter.name(), parameter.value()))
                        .filter(Variables::opensNothing)
                        .toList());
        environment.merge(
                Environment.Layer.RESTORE, check().map(DrillSpec.Check::env).orElse(spec().env()));
        environment.merge(
                Environment.Layer.RESTORE,
                literal("REKINDLE_QUERY", check().map(DrillSpec.Check::query)).toList());
        environment.merge(Environment.Layer.PLAN, facts());
        order.login()
                .ifPresent(secret -> environment.merge(
                        Environment.Layer.CONNECTION,
                        List.of(
                                Environment.fromSecret("DP_DB_USER", secret, "username"),
                                Environment.fromSecret("DP_DB_PASSWORD", secret, "password"))));
        return environment;
    }

    private List<EnvVar> facts() {
        return Stream.of(
                        literal("REKINDLE_RESTORED_TIME", Optional.of(plan().point())),
                        literal("REKINDLE_DATABASE", check().map(DrillSpec.Check::database)),
                        literal("REKINDLE_INTEGRITY", check().map(DrillSpec.Check::integrity)),
                        literal(
                                "REKINDLE_SCRATCH_DIR",
                                plan().mounts().values().stream()
                                        .filter(any -> plan().dump())
                                        .findFirst()),
                        literal(
                                "DP_DB_HOST",
                                order.server().map(server -> server.getStatus().getPodIP())),
                        literal(
                                "DP_DB_PORT",
                                order.login()
                                        .map(any -> isScratchServer()
                                                ? DrillQuestions.SCRATCH_PORT
                                                : PostgresCluster.PORT)))
                .flatMap(variable -> variable)
                .toList();
    }

    private static Stream<EnvVar> literal(String name, Optional<?> value) {
        return value.map(present -> Environment.literal(name, present.toString())).stream();
    }
}
