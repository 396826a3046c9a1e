package dev.rekindle.system.interop;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.Host;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.demo.Databases;
import io.fabric8.kubernetes.api.model.EnvVar;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * An addon's ActionSets as its chart renders them, with a policy for StatefulSet source. Each of the policy's methods
 * is named after its ActionSet.
 */
record Addon(NodeRig rig, Engine engine, String image) {

    /**
     * Installs the ActionSets, and starts StatefulSet source.
     *
     * @param provideImage makes an image of the given name available, with the engine's programs in it
     */
    static Addon install(NodeRig rig, Engine engine, String user, Consumer<String> provideImage, String... actionSets) {
        rig.space.apply(Scratch.read(Host.FOLDER.resolve("addons").resolve(engine.addon() + ".yaml")));
        List<String> images = Stream.of(actionSets)
                .flatMap(name -> imagesOf(rig.space.get(Kind.ACTION_SET, name)))
                .distinct()
                .toList();
        images.forEach(provideImage);
        Addon addon = new Addon(rig, engine, images.get(0));
        addon.applyPolicy(user, actionSets);
        addon.start("source");
        return addon;
    }

    private static Stream<String> imagesOf(ActionSet actionSet) {
        return Json.MAPPER.valueToTree(actionSet).findValuesAsString("image").stream()
                .map(image -> expand(image, actionSet.getSpec().env()));
    }

    private static String expand(String text, List<EnvVar> variables) {
        String expanded = text;
        for (EnvVar variable : variables) {
            expanded = expanded.replace("$(" + variable.getName() + ")", variable.getValue());
        }
        return expanded;
    }

    private void applyPolicy(String user, String... actionSets) {
        List<String> methods = Stream.of(actionSets)
                .map(name ->
                        "{name: %s, actionSetName: %1$s, targetVolumes: {volumeMounts: [{name: data, mountPath: %s}]}}"
                                .formatted(name, engine.dataPath()))
                .toList();
        rig.space.apply("""
                {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {username: %s, password: %s}}
                ---
                {apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupPolicy, metadata: {name: source}, spec: {backupRepoName: '%%{namespace}', backoffLimit: 0,
                  target: {podSelector: {matchLabels: {app: source}}, connectionCredential: {secretName: login}}, backupMethods: %s}}""".formatted(user, Engine.PASSWORD, methods));
    }

    /** Starts a StatefulSet of one Pod. It uses the claim that {@link #restore} has filled under that name, if any. */
    void start(String name) {
        rig.space.apply(
                Resources.text(Addon.class, "addon-database.yaml"),
                Map.of(
                        "name", name,
                        "image", image,
                        "start", Json.write(engine.start()),
                        "env", engine.env(),
                        "port", Integer.toString(engine.port()),
                        "probe", Json.write(engine.probe()),
                        "dataPath", engine.dataPath()));
    }

    /** Runs shell text in the StatefulSet's Pod once that is Ready, and gives what it printed. */
    String shell(String name, String text) {
        rig.space.await(Kind.POD, name + "-0", Pods::available);
        return rig.space.exec(name + "-0", "bash", "-eo", "pipefail", "-c", text);
    }

    Backup backUp(String name, String actionSet) {
        return new Databases(rig.space, image).backUp(name, "source", actionSet);
    }

    /** Restores a Backup to a new claim, and starts a StatefulSet of that name on the claim. */
    Restore restore(String name, String backup, String moreFields) {
        rig.restore(name, ShippedBackups.from(backup) + moreFields + ShippedBackups.claim("data-" + name + "-0"));
        Restore completed = rig.awaitRestore(name, Reason.Completed);
        start(name);
        return completed;
    }

    /** Runs a Backup's postReady steps against the StatefulSet's Pod. */
    void load(String name, String backup) {
        rig.restore(
                "load-" + name,
                ShippedBackups.from(backup)
                        + "readyConfig: {connectionCredential: {secretName: login}, jobAction: {target: {podSelector: {matchLabels: {app: %s}}, volumeMounts: [{name: data, mountPath: %s}]}}}"
                                .formatted(name, engine.dataPath()));
        rig.awaitRestore("load-" + name, Reason.Completed);
    }
}
