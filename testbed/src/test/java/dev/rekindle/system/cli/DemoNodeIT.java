package dev.rekindle.system.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.testbed.TestbedException;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.demo.Demo;
import dev.rekindle.testbed.demo.Scenes;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;
import picocli.CommandLine;

@ResourceLock(NodeRig.STANDALONE)
@Tag("long")
@Timeout(value = 20, unit = TimeUnit.MINUTES)
class DemoNodeIT {
    @RegisterExtension
    final NodeRig rig = new NodeRig();

    private int demo(String... options) {
        rig.stop();
        return new CommandLine(new Demo())
                .execute(Stream.concat(
                                Stream.of(
                                        "--check",
                                        "--kubeconfig",
                                        rig.shared.cluster.kubeconfig().toString()),
                                Stream.of(options))
                        .toArray(String[]::new));
    }

    @Test
    void theDemoPassesItsOwnChecksAndLeavesNothingInAClusterThatItWasLent() {
        assertThat(demo(
                        "--postgres-image",
                        rig.image(Image.POSTGRES),
                        "--datasafed-image",
                        rig.image(Image.DATASAFED_STAND_IN)))
                .isZero();
        assertThat(rig.shared.client.namespaces().list().getItems())
                .noneMatch(namespace -> Meta.name(namespace).startsWith("rekindle-demo"));
        assertThat(rig.space.list(Kind.ACTION_SET))
                .noneMatch(actionSet -> actionSet.name().startsWith("rekindle-demo"));
        assertThat(rig.space.list(Kind.RESTORE))
                .as("the CRDs that were there before")
                .isEmpty();
    }

    @Test
    void aSceneThrowsWhenTheRowsAreNotThoseThatItExpects() {
        // Before the Backup, so that the new replica will differ from what the scene noted.
        Scenes scenes = new Scenes(rig.databases(), line -> {
            if (line.startsWith("Backing both up")) {
                rig.databases().sql("shard-b-0", "delete from orders where id = 7");
            }
        });
        rig.databases().prepare();
        assertThatThrownBy(scenes::restoreShards)
                .isInstanceOf(TestbedException.class)
                .hasMessageContainingAll("shard-b-1: expected \"1000 rows", "found \"999 rows");
    }
}
