package dev.rekindle.deploy.input;

import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.internal.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds the mistakes in one object of the input. Here a request is a Restore or an OpsRequest. */
final class ManifestChecks {
    private static final Map<String, String> KUBEBLOCKS_VERSIONS = Map.of(
            "Restore", "dataprotection.kubeblocks.io/v1alpha1", "OpsRequest", "operations.kubeblocks.io/v1alpha1");

    private ManifestChecks() {}

    /** Whether objects of this type are requests, in Rekindle's API group or in KubeBlocks'. */
    static boolean isRequest(String apiVersion, String kind) {
        return KUBEBLOCKS_VERSIONS.containsKey(kind)
                && Set.of(Kind.RESTORE.apiVersion(), KUBEBLOCKS_VERSIONS.get(kind))
                        .contains(apiVersion);
    }

    /** The first field that every Kubernetes object has and this document lacks. */
    static Optional<String> missingIdentityField(JsonNode document) {
        if (!document.path("apiVersion").isString()) {
            return Optional.of("apiVersion");
        }
        if (!document.path("kind").isString()) {
            return Optional.of("kind");
        }
        boolean named = document.at("/metadata/name").isString()
                || document.at("/metadata/generateName").isString();
        return named ? Optional.empty() : Optional.of("metadata.name");
    }

    /** Returns a request's faults, and fills the schema's defaults into the request. */
    static List<String> faultsOfRequest(ObjectNode request) {
        if (request.at("/spec/type").asString("").equals("RebuildInstance")) {
            return List.of(
                    "Rekindle does not serve the type RebuildInstance. Leave this request to KubeBlocks, or add an instance from a Backup with the type HorizontalScaling, as docs/scale-out.md shows.");
        }
        List<String> faults = new ArrayList<>(SchemaValidator.faults(request, true));
        faults.addAll(misspeltMetadata(request));
        Stream.of("name", "namespace")
                .filter(field ->
                        !Names.isValid(request.path("metadata").path(field).asString("")))
                .forEach(field -> faults.add("metadata." + field + " must be lower-case letters, digits and dashes"));

        // These checks repeat validation rules of the CRDs, which SchemaValidator does not evaluate.
        JsonNode spec = request.path("spec");
        if (request.path("kind").asString().equals(Kind.OPS_REQUEST.name())
                && spec.has("clusterName") == spec.has("statefulSetName")) {
            faults.add("spec needs exactly one of clusterName and statefulSetName");
        }
        JsonNode readyConfig = spec.path("readyConfig");
        if (spec.has("readyConfig") && !readyConfig.has("jobAction") && !readyConfig.has("execAction")) {
            faults.add("spec.readyConfig needs jobAction or execAction");
        }
        exactlyOne(spec.path("backup"), "spec.backup", "name", "policyName")
                .filter(fault -> request.path("kind").asString().equals(Kind.RESTORE.name()))
                .ifPresent(faults::add);
        exactlyOne(spec.path("restore"), "spec.restore", "backupName", "backupPolicyName")
                .ifPresent(faults::add);
        spec.path("horizontalScaling")
                .forEach(entry -> exactlyOne(
                                entry.at("/scaleOut/fromBackup"), "scaleOut.fromBackup", "name", "policyName")
                        .ifPresent(faults::add));
        return faults;
    }

    private static Optional<String> exactlyOne(JsonNode source, String path, String one, String other) {
        return source.isObject() && source.hasNonNull(one) == source.hasNonNull(other)
                ? Optional.of("%s needs exactly one of %s and %s".formatted(path, one, other))
                : Optional.empty();
    }

    /** Returns the faults of any other object, and fills in the defaults if its kind is one of the backup kinds. */
    static List<String> faultsOfContext(ObjectNode object) {
        String apiVersion = object.path("apiVersion").asString();
        List<String> faults = new ArrayList<>();
        if (apiVersion.equals(Kind.BACKUP.apiVersion())) {
            faults.addAll(SchemaValidator.faults(object, false));
        }
        faults.addAll(misspeltMetadata(object));
        String kind = object.path("kind").asString();
        if (apiVersion.equals(Kind.BACKUP_SOURCE.apiVersion()) && kind.equals(Kind.BACKUP_SOURCE.name())) {
            faults.addAll(faultsOfSource(object));
        } else if (apiVersion.equals(Kind.DRILL.apiVersion()) && kind.equals(Kind.DRILL.name())) {
            faults.addAll(faultsOfDrill(object));
        } else if (isMisspeltRequest(apiVersion, kind)) {
            faults.add("Rekindle has the kinds Restore, OpsRequest, BackupSource and RestoreDrill, in apiVersion "
                    + Kind.RESTORE.apiVersion());
        }
        return faults;
    }

    private static List<String> faultsOfSource(ObjectNode source) {
        source.remove("status");
        List<String> faults = new ArrayList<>(SchemaValidator.faults(source, true));
        exactlyOne(source.at("/spec/backup"), "spec.backup", "name", "policyName")
                .ifPresent(faults::add);
        if (source.at("/spec/whenNoBackup").asString("").equals("StartEmpty")
                && !source.at("/spec/backup").has("policyName")) {
            faults.add("StartEmpty needs spec.backup.policyName");
        }
        return faults;
    }

    private static List<String> faultsOfDrill(ObjectNode drill) {
        drill.remove("status");
        List<String> faults = new ArrayList<>(SchemaValidator.faults(drill, true));
        exactlyOne(drill.path("spec"), "spec", "backup", "cluster").ifPresent(faults::add);
        exactlyOne(drill.at("/spec/backup"), "spec.backup", "name", "policyName")
                .ifPresent(faults::add);
        JsonNode check = drill.at("/spec/check");
        if (check.isObject() && check.has("command") == (check.has("query") || check.has("integrity"))) {
            faults.add("spec.check needs either command, or query or integrity");
        }
        return faults;
    }

    private static List<String> misspeltMetadata(ObjectNode object) {
        List<String> faults = new ArrayList<>();
        for (String name : object.path("metadata").propertyNames()) {
            Spelling.closest(name, List.of("namespace", "labels", "annotations"), 2)
                    .filter(field -> !field.equals(name))
                    .ifPresent(field -> faults.add("metadata." + name + " is no field. Did you mean " + field + "?"));
        }
        return faults;
    }

    /** A request with a misspelt type would otherwise be taken for an unrelated object, and silently get no plan. */
    private static boolean isMisspeltRequest(String apiVersion, String kind) {
        String group = apiVersion.replaceFirst("/.*", "");
        return Spelling.closest(group, List.of("rekindle.dev"), 2).isPresent()
                || (Spelling.closest(apiVersion, KUBEBLOCKS_VERSIONS.values(), 7)
                                .isPresent()
                        && Spelling.closest(kind, KUBEBLOCKS_VERSIONS.keySet(), 2)
                                .isPresent());
    }
}
