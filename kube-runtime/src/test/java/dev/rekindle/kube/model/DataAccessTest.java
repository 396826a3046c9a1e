package dev.rekindle.kube.model;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Problem;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.VolumeMount;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DataAccessTest {
    /** The Pod has the claim pgdata at /data, and the claim journal at /wal. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            pgdata:/data tls:/tls     | pgdata
            tls:/etc/tls              | ''
            pgdata:/data backup:/more | pgdata
            data:/elsewhere           | refused
            journal:/wal data:/other  | refused
            storage:/var/lib          | refused
            pgdata:/data wal:/wal     | refused
            """)
    void aVolumeThatThePodLacksIsSkippedUnlessItHoldsTheData(String mounts, String mounted) {
        Pod target = Json.readYaml("""
                {metadata: {name: db-0}, spec: {nodeName: n, containers: [{name: db, volumeMounts: [{name: pgdata, mountPath: /data}, {name: journal, mountPath: /wal}]}],
                 volumes: [{name: pgdata, persistentVolumeClaim: {claimName: a}}, {name: journal, persistentVolumeClaim: {claimName: b}}]}}""", Pod.class);
        PodSpec job = Json.readYaml("containers: [{name: script}]", PodSpec.class);

        Optional<Problem> refusal = DataAccess.joinTarget(
                job,
                target,
                Stream.of(mounts.split(" "))
                        .map(mount -> Json.readYaml(
                                "{name: %s, mountPath: %s}".formatted((Object[]) mount.split(":")), VolumeMount.class))
                        .toList());

        assertThat(
                        refusal.isPresent()
                                ? "refused"
                                : job.getContainers().get(0).getVolumeMounts().stream()
                                        .map(VolumeMount::getName)
                                        .collect(joining(" ")))
                .isEqualTo(mounted);
    }
}
