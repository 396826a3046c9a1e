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
import java.util.function.Function;
import tools.jackson.databind.node.ObjectNode;

/**
 * One Component of the new Cluster.
 *
 * @param spec its entry in the Cluster, or its sharding's template
 * @param sharding empty unless it is a shard
 * @param source the target that it is restored from; none if the Backup leaves it empty
 */
record PlannedComponent(String name, ObjectNode spec, String sharding, Optional<ClusterBackup.Target> source) {

    /** Every component, and a shard for each target. Other shardings are left to KubeBlocks, which names their shards. */
    static Verdict<List<PlannedComponent>> of(ClusterCopy cluster, ClusterBackup backup, ObjectKey key) {
        List<PlannedComponent> members = new ArrayList<>();
        Function<ClusterBackup.Target, String> componentOf =
                target -> target.component().isEmpty() ? backup.part() : target.component();
        ClusterCopy.objects(cluster.tree().at("/spec/componentSpecs")).forEach(spec -> {
            String name = spec.path("name").asString();
            members.add(new PlannedComponent(
                    name,
                    spec,
                    "",
                    backup.targets().stream()
                            .filter(target -> componentOf.apply(target).equals(name))
                            .findFirst()));
        });
        for (ObjectNode sharding :
                ClusterCopy.objects(cluster.tree().at("/spec/shardings")).toList()) {
            String name = sharding.path("name").asString("");
            if (!name.equals(backup.part())
                    && backup.targets().stream()
                            .noneMatch(target -> target.component().startsWith(name + "-"))) {
                continue;
            }
            Optional<Problem> objection = objection(sharding, backup, key);
            if (objection.isPresent()) {
                return new Verdict.Refuse<>(objection.orElseThrow());
            }
            backup.targets()
                    .forEach(target -> members.add(new PlannedComponent(
                            shardName(target), sharding.withObjectProperty("template"), name, Optional.of(target))));
        }
        List<PlannedComponent> restored =
                members.stream().filter(member -> member.source().isPresent()).toList();
        if (restored.isEmpty()
                || restored.size() != backup.targets().size()
                || members.stream().map(PlannedComponent::name).distinct().count() < members.size()) {
            return refuse(
                    Reason.SourceTargetAmbiguous,
                    "The targets of Backup %s are of the components %s, and its Cluster has %s. Each target needs a component of its own. Correct the Backup's label %s, or restore the claims with a Restore."
                            .formatted(
                                    key,
                                    Text.list(backup.targets().stream()
                                            .map(componentOf)
                                            .map(name -> '"' + name + '"')
                                            .toList()),
                                    Text.list(members.stream()
                                            .map(PlannedComponent::name)
                                            .toList()),
                                    Labels.COMPONENT_NAME));
        }
        return go(List.copyOf(members));
    }

    /** A shard keeps its old name, which no other shard had. */
    private static String shardName(ClusterBackup.Target target) {
        return target.component().isEmpty() ? target.name() : target.component();
    }

    private static Optional<Problem> objection(ObjectNode sharding, ClusterBackup backup, ObjectKey key) {
        String name = sharding.path("name").asString("");
        if (!sharding.path("shardTemplates").isEmpty()
                || !sharding.path("template").isObject()
                || !backup.targets().stream()
                        .map(PlannedComponent::shardName)
                        .allMatch(shard -> shard.startsWith(name + "-") && Names.isValid(shard))) {
            return Optional.of(Reason.UnsupportedField.because(
                    "Sharding %s has shardTemplates, or Backup %s does not name its shards, so the shards' claims cannot be known beforehand. Restore it with KubeBlocks' own OpsRequest."
                            .formatted(name, key)));
        }
        int shards = sharding.path("shards").asInt(0);
        return shards == backup.targets().size()
                ? Optional.empty()
                : Optional.of(Reason.SourceTargetAmbiguous.because(
                        "Sharding %s has %d shards, but Backup %s holds %d. Data would be missing. Choose a Backup of all shards."
                                .formatted(name, shards, key, backup.targets().size())));
    }

    String definitionName() {
        return spec.path("componentDef").asString("");
    }

    Cluster.ComponentSpec view() {
        return Json.convert(spec.deepCopy().put("name", name), Cluster.ComponentSpec.class);
    }
}
