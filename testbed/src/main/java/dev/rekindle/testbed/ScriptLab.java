package dev.rekindle.testbed;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.testbed.cluster.Checkout;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A Pod in which the shipped PostgreSQL scripts run beside their databases, without an operator. script-lab.sh has the
 * functions that a command may use.
 *
 * @param prologue shell text that runs before each command
 */
public record ScriptLab(Space space, String prologue) {
    /** Starts the Pod, with today's scripts and these further files in /scripts. */
    public static ScriptLab start(Space space, String postgresImage, String datasafedImage, Map<String, String> files) {
        Map<String, String> all = new HashMap<>(files);
        all.putAll(scriptsOf(Checkout.root().resolve("deploy/actionsets/postgresql.yaml"), ""));
        all.put("lab.sh", Resources.text(ScriptLab.class, "script-lab.sh"));
        space.client()
                .resource(new ConfigMapBuilder()
                        .withNewMetadata()
                        .withName("lab")
                        .endMetadata()
                        .withData(all)
                        .build())
                .inNamespace(space.name())
                .create();
        space.apply(
                Resources.text(ScriptLab.class, "script-lab.yaml"),
                Map.of("postgres", postgresImage, "datasafed", datasafedImage));
        space.await(Kind.POD, "lab", Pods::available);
        return new ScriptLab(space, ". /scripts/lab.sh");
    }

    /** Gives the scripts for base Backups and WAL in a file of ActionSets, each by its source's name after the prefix. */
    public static Map<String, String> scriptsOf(Path actionSets, String prefix) {
        List<JsonNode> sets = Stream.of(Scratch.read(actionSets).split("(?m)^---$"))
                .map(document -> Json.readYaml(document, JsonNode.class))
                .toList();
        String backup = "/spec/backup/backupData/command/2";
        String restore = "/spec/restore/prepareData/command/2";
        return Map.of(
                prefix + "physical-backup", sets.get(0).at(backup).asString(),
                prefix + "physical-restore", sets.get(0).at(restore).asString(),
                prefix + "wal-archive", sets.get(1).at(backup).asString(),
                prefix + "wal-restore", sets.get(1).at(restore).asString(),
                prefix + "wal-range",
                        sets.get(1)
                                .at("/metadata/annotations")
                                .path(Labels.READ_RANGE)
                                .asString(""));
    }

    public ScriptLab with(String morePrologue) {
        return new ScriptLab(space, prologue + "\n" + morePrologue);
    }

    /** Runs shell text that must succeed, and gives what it printed. */
    public String run(String shell) {
        return space.exec("lab", "bash", "-c", prologue + "\n" + shell);
    }

    public long number(String shell) {
        return Long.parseLong(run(shell));
    }
}
