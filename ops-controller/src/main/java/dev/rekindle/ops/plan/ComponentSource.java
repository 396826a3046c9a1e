package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.Cluster;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/**
 * One Component of the new Cluster, paired with the source target that it is restored from.
 *
 * @param spec the component's entry in the Cluster, or its sharding's template
 * @param sharding the name of its sharding; empty unless the component is a shard
 * @param source empty if the Backup holds no data for the component
 */
record ComponentSource(String name, ObjectNode spec, String sharding, Optional<ClusterBackup.Target> source) {
    /**
     * Lists every component of the Cluster, and one shard for each target of a sharded Backup. A sharding that the
     * Backup does not hold is left out, because KubeBlocks will name its shards.
     */
    static Verdict<List<ComponentSource>> of(ClusterCopy cluster, ClusterBackup backup, ObjectKey key) {
        List<ComponentSource> components = ClusterCopy.objects(cluster.tree().at("/spec/componentSpecs"))
                .map(spec -> plainComponent(spec, backup))
                .toList();
        List<Verdict<List<ComponentSource>>> groups = new ArrayList<>(List.of(go(components)));
        ClusterCopy.objects(cluster.tree().at("/spec/shardings"))
                .filter(sharding -> isInBackup(sharding, backup))
                .forEach(sharding -> groups.add(shardsOf(sharding, backup, key)));
        return Verdict.all(groups)
                .map(ComponentSource::flatten)
                .check(all -> checkEveryTargetHasAComponent(all, backup, key));
    }

    private static List<ComponentSource> flatten(List<List<ComponentSource>> groups) {
        return groups.stream().flatMap(List::stream).toList();
    }

    private static ComponentSource plainComponent(ObjectNode spec, ClusterBackup backup) {
        String name = spec.path("name").asString();
        Optional<ClusterBackup.Target> source = backup.targets().stream()
                .filter(target -> componentNameOf(target, backup).equals(name))
                .findFirst();
        return new ComponentSource(name, spec, "", source);
    }

    private static String componentNameOf(ClusterBackup.Target target, ClusterBackup backup) {
        return target.component().isEmpty() ? backup.part() : target.component();
    }

    private static boolean isInBackup(ObjectNode sharding, ClusterBackup backup) {
        String name = sharding.path("name").asString("");
        return name.equals(backup.part())
                || backup.targets().stream()
                        .anyMatch(target -> target.component().startsWith(name + "-"));
    }

    private static Verdict<List<ComponentSource>> shardsOf(ObjectNode sharding, ClusterBackup backup, ObjectKey key) {
        String name = sharding.path("name").asString("");
        boolean shardsAreNamed = backup.targets().stream()
                .map(ComponentSource::shardName)
                .allMatch(shard -> shard.startsWith(name + "-") && Names.isValid(shard));
        if (!sharding.path("shardTemplates").isEmpty()
                || !sharding.path("template").isObject()
                || !shardsAreNamed) {
            return refuse(
                    Reason.UnsupportedField,
                    "Sharding %s has shardTemplates, or Backup %s does not name its shards, so the shards' claims cannot be known beforehand. Restore it with KubeBlocks' own OpsRequest."
                            .formatted(name, key));
        }
        int shards = sharding.path("shards").asInt(0);
        if (shards != backup.targets().size()) {
            return refuse(
                    Reason.SourceTargetAmbiguous,
                    "Sharding %s has %d shards, but Backup %s holds %d. Data would be missing. Choose a Backup of all shards."
                            .formatted(name, shards, key, backup.targets().size()));
        }
        ObjectNode template = sharding.withObjectProperty("template");
        return go(backup.targets().stream()
                .map(target -> new ComponentSource(shardName(target), template, name, Optional.of(target)))
                .toList());
    }

    /** A restored shard keeps its old name, which is known to be unique in its sharding. */
    private static String shardName(ClusterBackup.Target target) {
        return target.component().isEmpty() ? target.name() : target.component();
    }

    private static Optional<Problem> checkEveryTargetHasAComponent(
            List<ComponentSource> components, ClusterBackup backup, ObjectKey key) {
        long restored = components.stream().filter(ComponentSource::isRestored).count();
        List<String> names = components.stream().map(ComponentSource::name).toList();
        if (restored > 0
                && restored == backup.targets().size()
                && Set.copyOf(names).size() == names.size()) {
            return Optional.empty();
        }
        List<String> ofTargets = backup.targets().stream()
                .map(target -> '"' + componentNameOf(target, backup) + '"')
                .toList();
        return Optional.of(Reason.SourceTargetAmbiguous.because(
                "The targets of Backup %s belong to the components %s, and its Cluster has %s. Each target needs a component of its own. Correct the Backup's label %s, or restore the claims with a Restore."
                        .formatted(key, Text.list(ofTargets), Text.list(names), Labels.COMPONENT_NAME)));
    }

    boolean isRestored() {
        return source.isPresent();
    }

    boolean isShard() {
        return !sharding.isEmpty();
    }

    String definitionName() {
        return spec.path("componentDef").asString("");
    }

    Cluster.ComponentSpec typedSpec() {
        return Json.convert(spec.deepCopy().put("name", name), Cluster.ComponentSpec.class);
    }
}
