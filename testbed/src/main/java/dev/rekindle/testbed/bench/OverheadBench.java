package dev.rekindle.testbed.bench;

import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.deploy.Operator;
import dev.rekindle.deploy.Settings;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.testbed.Definitions;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cluster.TestCluster;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Times Restores on a real node whose script takes no time, so that all that is left is the time around the script. */
record OverheadBench(TestCluster cluster, ObjectStore store, String datasafed) {
    void run(int rounds) {
        Space space = store.space();
        Definitions.installMissing(space.client(), Definitions.ours());
        Settings settings = Settings.local(true, Set.of(space.name()), new JobImages(datasafed, ""), false);
        try (Operator operator = Operator.start(Kubeconfigs.from(cluster.kubeconfig()), settings)) {
            space.apply(
                    Resources.text(OverheadBench.class, "overhead.yaml"),
                    Map.of(
                            "store",
                            store.host(),
                            "key",
                            ObjectStore.ACCESS_KEY,
                            "secret",
                            ObjectStore.SECRET_KEY,
                            "image",
                            cluster.load(Image.SHELL)));
            space.setStatus(
                    Kind.BACKUP,
                    "base",
                    "{phase: Completed, path: /base, backupRepoName: overhead, completionTimestamp: '2026-01-01T00:00:00Z', target: {}, backupMethod: {name: any, actionSetName: overhead}}");
            space.await(
                    Kind.BACKUP_REPO,
                    "overhead",
                    repo -> BackupRepo.READY.equals(repo.status().phase()));
            long[] times = IntStream.range(0, 2 * rounds + 1)
                    .mapToLong(this::timeRestore)
                    .sorted()
                    .toArray();
            System.out.printf(
                    "%nRestore created to Completed, with a script that takes no time: median %d ms, worst %d ms of %d%n",
                    times[rounds], times[times.length - 1], times.length);
        }
    }

    private long timeRestore(int number) {
        long start = System.nanoTime();
        store.space().apply("""
            {apiVersion: rekindle.dev/v1alpha1, kind: Restore, metadata: {name: r%1$d}, spec: {backup: {name: base, namespace: '%%{namespace}'},
              prepareDataConfig: {volumeClaims: [{metadata: {name: r%1$d}, mountPath: /data,
                volumeClaimSpec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}}""".formatted(number));
        store.space()
                .await(Kind.RESTORE, "r" + number, restore -> restore.status().phase() == RestorePhase.Completed);
        return (System.nanoTime() - start) / 1_000_000;
    }
}
