package dev.rekindle.system.cli;

import static dev.rekindle.system.rig.ApiRig.LOGICAL;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.Receipts;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.deploy.Main;
import dev.rekindle.deploy.forecast.Forecast;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Variables;
import dev.rekindle.system.rig.OpsRig;
import dev.rekindle.system.rig.Rig;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandLineIT {
    private static final String SHARDS = "target: null, targets: [{name: shard-a}, {name: shard-b}, {name: shop-db}]";

    @RegisterExtension
    final OpsRig rig = new OpsRig();

    @TempDir
    Path folder;

    private final StringWriter out = new StringWriter();

    private int rekindle(String... arguments) {
        out.getBuffer().setLength(0);
        PrintWriter writer = new PrintWriter(out, true);
        return Main.commandLine()
                .setOut(writer)
                .setErr(writer)
                .execute(Stream.concat(
                                Stream.of(arguments),
                                Stream.of(
                                        "--kubeconfig",
                                        rig.shared.cluster.kubeconfig().toString(),
                                        "-n",
                                        rig.space.name()))
                        .toArray(String[]::new));
    }

    private String everything() {
        return Json.write(Stream.of(
                        Kind.RESTORE,
                        Kind.OPS_REQUEST,
                        Kind.KUBEBLOCKS_RESTORE,
                        Kind.JOB,
                        Kind.CLAIM,
                        Kind.POD,
                        Kind.EVENT,
                        Kind.BACKUP,
                        Kind.CLUSTER,
                        Kind.STATEFUL_SET)
                .map(kind -> rig.space.list(kind.untyped()))
                .toList());
    }

    private Forecast plan(String manifest, int exit) throws IOException {
        String before = everything();
        assertThat(rekindle(
                        "plan",
                        "-o",
                        "json",
                        "--datasafed-image=",
                        "-f",
                        Files.writeString(folder.resolve("request.yaml"), manifest)
                                .toString()))
                .as(out.toString())
                .isEqualTo(exit);
        assertThat(everything()).isEqualTo(before);
        return Json.convert(Json.MAPPER.readTree(out.toString()).at("/items/0"), Forecast.class);
    }

    @ParameterizedTest
    @CsvSource({
        "restore-claims.yaml, 2",
        "restore-into-pod.yaml, 1",
        "scale-out-statefulset.yaml, 2",
        "scale-out-component.yaml, 2"
    })
    void thePlanOfEachExampleIsWhatTheOperatorThenCreates(String example, int jobs) throws IOException {
        rig.statefulSet(300);
        rig.cluster("replicas: 1, serviceVersion: 15.0.0", "env: [{name: DP_TARGET_CLUSTER_TOPOLOGY, value: forged}]");
        rig.space.patch(Kind.POD, "shop-db-0", "metadata: {labels: {kubeblocks.io/role: primary}}");
        rig.backup(PHYSICAL, SHARDS);
        rig.backup(rig.space, "dump", LOGICAL, "");
        String manifest = Rig.example(example)
                .replace("namespace: prod", "namespace: " + rig.space.name())
                .replace("statefulSetName: shard-b", "statefulSetName: db");
        Forecast forecast = plan(manifest, 0);
        List<Forecast> foreseen = forecast.restores().isEmpty() ? List.of(forecast) : forecast.restores();

        rig.start();
        rig.space.apply(manifest);
        List<Job> created = rig.running(jobs);
        List<Restore> restores = rig.space.until(
                "every Job on record",
                () -> Optional.of(rig.space.list(Kind.RESTORE))
                        .filter(all -> all.stream()
                                        .mapToInt(restore ->
                                                restore.status().allActions().size())
                                        .sum()
                                == jobs));

        assertThat(forecast.outcome()).isEqualTo(Forecast.Outcome.Run);
        assertThat(restores)
                .extracting(restore -> restore.status().plan())
                .isEqualTo(foreseen.stream().map(Forecast::plan).toList());
        assertThat(restores.stream()
                        .flatMap(restore -> restore.status().allActions().stream()
                                .map(action -> {
                                    PodSpec pod = created.stream()
                                            .filter(job -> Meta.uid(job).equals(action.jobUid()))
                                            .findFirst()
                                            .orElseThrow()
                                            .getSpec()
                                            .getTemplate()
                                            .getSpec();
                                    return tuple(
                                            action.name(),
                                            Pods.claimNames(pod),
                                            action.target() == null
                                                    ? null
                                                    : action.target().name(),
                                            pod.getContainers().get(0).getImage(),
                                            Receipts.of(action, restore.status().allActions()));
                                })))
                .isEqualTo(foreseen.stream()
                        .flatMap(restore -> restore.jobs().stream())
                        .map(job -> tuple(
                                job.step(),
                                List.copyOf(job.claims().keySet()),
                                job.targetPod(),
                                job.image(),
                                job.env()))
                        .toList());
    }

    @Test
    void aPlanThatWouldAskKubeBlocksForAccessAsksNothingAndSaysItWouldWait() throws IOException {
        rig.repository("s3", "Tool", "Ready");
        rig.backup(rig.other, "nightly", PHYSICAL, SHARDS + ", backupRepoName: " + rig.space.name());
        String manifest =
                Rig.example("restore-claims.yaml").replace("namespace: prod", "namespace: " + rig.other.name());
        assertThat(plan(manifest, 1).problem().reason()).isEqualTo(Reason.ConsentMissing);

        rig.consent();
        Forecast waiting = plan(manifest, 0);
        assertThat(waiting.problem().reason()).isEqualTo(Reason.RepositoryNotReady);
        assertThat(waiting.jobs()).hasSize(2);
    }

    @Test
    void aPodThatIsNotThereYetIsLeftToDispatch() throws IOException {
        rig.backup(rig.space, "dump", LOGICAL, "");
        Forecast forecast = plan(
                Rig.example("restore-into-pod.yaml").replace("namespace: prod", "namespace: " + rig.space.name()), 0);
        assertThat(forecast.outcome()).isEqualTo(Forecast.Outcome.Wait);
        assertThat(forecast.jobs().get(0).env())
                .extracting(EnvReceipt::name)
                .contains("DP_BACKUP_BASE_PATH")
                .doesNotContain(Variables.TOPOLOGY);
        assertThat(forecast.decidedLater()).singleElement().asString().contains("expected version");
    }

    @Test
    void statusShowsATableOneInFullAndFollowsOneToItsEnd() {
        rig.start();
        rig.statefulSet(0);
        rig.backup(PHYSICAL, SHARDS);
        rig.scaleOut("grow", 1, "sourceTargetName: shard-b, restoreEnv: [{name: OWN, value: s3cret}]");
        rig.awaitRequest("grow", Reason.WaitingForPod);
        String restore = Meta.name(rig.space.list(Kind.RESTORE).get(0));

        assertThat(rekindle("status")).isZero();
        assertThat(out.toString())
                .containsPattern("grow +OpsRequest +Running")
                .containsPattern(restore + " +Restore +Running +\\S+/nightly +shard-b +0/1");
        assertThat(rekindle("status", restore)).isZero();
        assertThat(out.toString())
                .contains("Claim:   data-db-1 (new)", "DP_BACKUP_BASE_PATH", "(not shown)")
                .doesNotContain("s3cret");
        assertThat(rekindle("status", "grow", "-o", "json")).isZero();
        assertThat(Json.MAPPER
                        .readTree(out.toString())
                        .at("/instances/0/restoreName")
                        .asString())
                .isEqualTo(restore);
        assertThat(rekindle("status", "absent")).isEqualTo(1);
        assertThat(rekindle("status", "--context", "absent")).isEqualTo(1);

        CompletableFuture<Integer> watching =
                CompletableFuture.supplyAsync(() -> rekindle("status", "grow", "--watch"));
        rig.space.until(
                "the first line", () -> Optional.of(out.toString()).filter(text -> text.contains("WaitingForPod")));
        rig.fail(rig.running());
        assertThat(watching.join()).isEqualTo(1);
        assertThat(out.toString()).contains("Failed", "JobFailed");
    }
}
