package dev.rekindle.system.rig;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cluster.TestCluster;
import dev.rekindle.testbed.demo.Databases;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A rig on a real node, with an operator that is standalone unless told otherwise. Nothing is played here. */
public class NodeRig extends ApiRig {
    /**
     * Tests with a standalone operator hold this lock. They replace the shipped ActionSets, which have no namespace, and
     * several of them at once overload two cores.
     */
    public static final String STANDALONE = "standalone";

    public Databases databases;

    public NodeRig() {
        this(true);
    }

    public NodeRig(boolean standalone) {
        super(TestCluster.Form.NODE);
        this.standalone = standalone;
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        super.beforeEach(context);
        images = new JobImages(image(Image.DATASAFED_STAND_IN), "kubectl");
        start();
    }

    /** Frees the node's two cores for the next test. */
    @Override
    public void afterEach(ExtensionContext context) {
        super.afterEach(context);
        Stream.of(Kind.STATEFUL_SET, Kind.CLUSTER, Kind.JOB, Kind.POD)
                .forEach(kind -> space.all(kind).delete());
    }

    public String image(Image image) {
        return shared.cluster.load(image);
    }

    public Databases databases() {
        if (databases == null) {
            databases = new Databases(space, image(Image.POSTGRES));
        }
        return databases;
    }

    /** The fields of a step that runs this shell text. */
    public String script(String shell) {
        return "image: %s, command: [sh, -ec, %s]".formatted(image(Image.SHELL), Json.write(shell));
    }

    public String filling(String shell) {
        return "backupType: Full, restore: {prepareData: {" + script(shell) + "}}";
    }

    /** Runs shell text in a Pod that has the claim at /claim, and gives what it printed. */
    public String inClaim(String claim, String shell) {
        String pod = "look-" + System.nanoTime();
        space.apply("""
                {apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {restartPolicy: Never, volumes: [{name: v, persistentVolumeClaim: {claimName: %s}}],
                containers: [{name: shell, %s, volumeMounts: [{name: v, mountPath: /claim}]}]}}""".formatted(pod, claim, script(shell)));
        String phase = space.await(Kind.POD, pod, Pods::ended).getStatus().getPhase();
        String log = space.client()
                .pods()
                .inNamespace(space.name())
                .withName(pod)
                .getLog()
                .strip();
        assertThat(phase).as(log).isEqualTo("Succeeded");
        return log;
    }
}
