package dev.rekindle.testbed.bench;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.testbed.Definitions;
import dev.rekindle.testbed.OperatorProcess;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.Launcher;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;

/** Measures an operator with {@code --standalone} as its Backups and schedules grow. No Backup's Job ever ends. */
final class BackupBench {
    private static final String CALLS = "GET|POST|PUT|PATCH|DELETE";
    private static final int REPEATS = 20;

    private final Stage stage;
    private final Launcher launcher;
    private final Space space;

    /** When each Backup got the Job that stores its data. */
    private final Map<String, Instant> firstJobs = new ConcurrentHashMap<>();

    private BackupBench(Stage stage, Launcher launcher) {
        this.stage = stage;
        this.launcher = launcher;
        this.space = stage.space(stage.namespace());
        space.apply(Resources.text(BackupBench.class, "standalone.yaml"));
        space.setStatus(Kind.POD, "db", "{phase: Running, conditions: [{type: Ready, status: 'True'}]}");
        stage.follow(Kind.JOB, job -> {
            if (KubeApi.keyOf(job).name().startsWith("dp-")) {
                firstJobs.putIfAbsent(job.at("/metadata/ownerReferences/0/name").asString(), Instant.now());
            }
        });
    }

    static void run(Launcher launcher, Consumer<BackupBench> part) {
        try (Stage stage = new Stage(Kind.RESTORE, Definitions.ours(), Optional.empty())) {
            part.accept(new BackupBench(stage, launcher));
        }
    }

    private OperatorProcess operator() {
        OperatorProcess operator =
                new OperatorProcess(launcher, stage.kubeconfig(), "", "--standalone", "--datasafed-image=datasafed");
        await(() -> BackupRepo.READY.equals(
                space.get(Kind.BACKUP_REPO, "main").status().phase()));
        return operator;
    }

    private static void await(Callable<Boolean> condition) {
        Awaitility.await()
                .pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofMinutes(5))
                .until(condition);
    }

    private static void pause(Duration length) {
        Uni.createFrom().voidItem().onItem().delayIt().by(length).await().indefinitely();
    }

    /** Measures a new Backup and an expiry among so many stored Backups of the same policy. */
    void among(int stored) {
        stage.backups(space.name(), stored);
        try (OperatorProcess operator = operator()) {
            report("One expiry among %d Backups".formatted(stored), operator, this::expire);
            if (stored > 1000) {
                idle(operator);
            }
            report("One new Backup among %d, up to its Job".formatted(stored), operator, this::start);
        }
    }

    private void report(String what, OperatorProcess operator, Consumer<String> work) {
        IntStream.range(0, REPEATS).forEach(run -> work.accept("warm-" + run));
        long calls = operator.calls(CALLS);
        Duration used = operator.processorTime();
        long began = System.nanoTime();
        IntStream.range(0, REPEATS).forEach(run -> work.accept("measured-" + run));
        System.out.printf(
                "%s, as the mean of %d: %.0f ms, %d ms of the operator's processor time, %.1f calls%n",
                what,
                REPEATS,
                (System.nanoTime() - began) / 1e6 / REPEATS,
                operator.processorTime().minus(used).toMillis() / REPEATS,
                (operator.calls(CALLS) - calls) / (double) REPEATS);
    }

    private void create(String name, String annotations) {
        space.apply("""
            {apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: Backup, metadata: {name: %s, annotations: {%s}},
             spec: {backupPolicyName: policy, backupMethod: method, retentionPeriod: 1d}}""".formatted(name, annotations));
    }

    private void start(String name) {
        create(name, "");
        await(() -> firstJobs.containsKey(name));
    }

    /** As an imported Backup, it is left alone until it has its status. */
    private void expire(String name) {
        create(name, Labels.IMPORTED + ": ''");
        space.setStatus(Kind.BACKUP, name, """
            {phase: Completed, path: /%s/%s, backupRepoName: main, completionTimestamp: '2026-03-05T12:00:00Z',
             target: {}, backupMethod: {name: method, actionSetName: taking}}""".formatted(space.name(), name));
        await(() -> space.find(Kind.BACKUP, name).isEmpty());
    }

    private static void idle(OperatorProcess operator) {
        pause(Duration.ofSeconds(5));
        long calls = operator.calls(CALLS);
        long watches = operator.watches();
        // Each watch is renewed twice in this time.
        pause(Duration.ofSeconds(70));
        System.out.printf(
                "In an idle minute, the Lease aside: %.0f renewed watches, and %.0f other calls%n",
                (operator.watches() - watches) * 60 / 70.0, (operator.calls(CALLS) - calls) * 60 / 70.0);
    }

    /** Measures from the moment at which so many schedules are due until the last has its Job. */
    void dueTogether(int schedules) {
        try (OperatorProcess operator = operator()) {
            ZonedDateTime due = ZonedDateTime.now(ZoneOffset.UTC)
                    .plusSeconds(65 + schedules / 15)
                    .truncatedTo(ChronoUnit.MINUTES);
            IntStream.range(0, schedules)
                    .forEach(index -> space.apply("""
                {apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupSchedule, metadata: {name: s%d},
                 spec: {backupPolicyName: policy, schedules: [{backupMethod: method, enabled: true, cronExpression: %d %d * * *}]}}""".formatted(index, due.getMinute(), due.getHour())));
            pause(Duration.between(Instant.now(), due.minusSeconds(1)));
            long calls = operator.calls(CALLS);
            await(() -> firstJobs.size() == schedules);
            System.out.printf(
                    "The last Job of %d schedules that are due together, once: %.1f s and %d calls%n",
                    schedules,
                    Duration.between(due.toInstant(), Collections.max(firstJobs.values()))
                                    .toMillis()
                            / 1e3,
                    operator.calls(CALLS) - calls);
        }
    }
}
