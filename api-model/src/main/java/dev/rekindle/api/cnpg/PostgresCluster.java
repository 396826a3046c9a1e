package dev.rekindle.api.cnpg;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** A CloudNativePG Cluster. Its schema grows with each release, so this view reads fields from the JSON tree. */
public record PostgresCluster(JsonNode tree) {
    public static final String API_VERSION = "postgresql.cnpg.io/v1";
    /** The name by which Clusters ask for the plugin. */
    public static final String PLUGIN = "pgbackrest.cnpg.opera.com";

    /** The port on which every instance listens. */
    public static final int PORT = 5432;

    /** What the Cluster uses an Archive for, in order of precedence. */
    public enum Role {
        ARCHIVE,
        RECOVERY,
        REPLICA_SOURCE
    }

    /** One use of an Archive. The stanza is empty where the Cluster names none. */
    public record Use(Role role, String archive, String stanza) {}

    /** The fields of recoveryTarget. A field that is unset is empty. */
    public record Target(
            String backupId, String time, String lsn, String timeline, String xid, String name, boolean immediate) {
        public String describe() {
            String parts = Stream.of(
                            entry("backup ", backupId),
                            entry("time ", time),
                            entry("LSN ", lsn),
                            entry("transaction ", xid),
                            entry("restore point ", name),
                            entry("", immediate ? "first consistent point" : ""),
                            entry("timeline ", timeline))
                    .filter(part -> !part.getValue().isEmpty())
                    .map(part -> part.getKey() + part.getValue())
                    .collect(joining(", "));
            return parts.isEmpty() ? "latest" : parts;
        }
    }

    public static PostgresCluster of(GenericKubernetesResource cluster) {
        return new PostgresCluster(Json.MAPPER.valueToTree(cluster));
    }

    /** Writes a recoveryTarget's targetTime. Some versions of CloudNativePG pass a time that ends in Z on in a form that PostgreSQL rejects. */
    public static String targetTime(Instant time) {
        return DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss'+00'")
                .withZone(ZoneOffset.UTC)
                .format(time);
    }

    public String text(String pointer) {
        return tree.at(pointer).asString("");
    }

    public ObjectKey key() {
        return new ObjectKey(text("/metadata/namespace"), name());
    }

    public String name() {
        return text("/metadata/name");
    }

    public String uid() {
        return text("/metadata/uid");
    }

    /** Enough of the Cluster to own an object, or to be the subject of an Event. */
    public HasMetadata identity() {
        return new GenericKubernetesResourceBuilder()
                .withApiVersion(API_VERSION)
                .withKind("Cluster")
                .withNewMetadata()
                .withNamespace(key().namespace())
                .withName(name())
                .withUid(uid())
                .endMetadata()
                .build();
    }

    public String currentPrimary() {
        return text("/status/currentPrimary");
    }

    /**
     * Whether the Cluster has yet to get its first primary. The instance count cannot tell, since it rises before the
     * first Pod exists.
     */
    public boolean bootstrapping() {
        return currentPrimary().isEmpty();
    }

    public List<Use> uses() {
        return Stream.of(Role.values()).flatMap(role -> use(role).stream()).toList();
    }

    public Optional<Use> use(Role role) {
        Stream<JsonNode> entries =
                switch (role) {
                    case ARCHIVE -> tree.at("/spec/plugins").valueStream();
                    case RECOVERY ->
                        Stream.of(external("/spec/bootstrap/recovery/source").path("plugin"));
                    case REPLICA_SOURCE ->
                        Stream.of(external("/spec/replica/source").path("plugin"));
                };
        return entries.filter(plugin -> plugin.path("name").asString("").equals(PLUGIN)
                        && plugin.path("enabled").asBoolean(true))
                .map(plugin -> new Use(
                        role,
                        plugin.at("/parameters/pgbackrestObjectName").asString(""),
                        plugin.at("/parameters/stanza").asString("")))
                .filter(use -> !use.archive().isEmpty())
                .findFirst();
    }

    private JsonNode external(String pointer) {
        String source = text(pointer);
        return tree.at("/spec/externalClusters")
                .valueStream()
                .filter(external ->
                        !source.isEmpty() && external.path("name").asString("").equals(source))
                .findFirst()
                .orElse(MissingNode.getInstance());
    }

    /**
     * The stanza: the Cluster's parameter, else the Archive's, else the Cluster's name. Every command uses this method,
     * so that WAL and backups cannot go to different stanzas.
     */
    public String stanza(Use use, @Nullable String ofArchive) {
        return Stream.of(use.stanza(), requireNonNullElse(ofArchive, ""))
                .filter(stanza -> !stanza.isEmpty())
                .findFirst()
                .orElse(name());
    }

    public boolean isReplica() {
        JsonNode replica = tree.at("/spec/replica");
        String self = text("/spec/replica/self");
        return replica.isObject()
                && replica.path("enabled")
                        .asBoolean(!(self.isEmpty() ? name() : self).equals(text("/spec/replica/primary")));
    }

    public boolean promotingByToken() {
        String token = text("/spec/replica/promotionToken");
        return !token.isEmpty() && !token.equals(text("/status/lastPromotionToken"));
    }

    /** The role of the Archive whose WAL this Pod replays. */
    public Role replayedBy(String pod) {
        boolean follows = currentPrimary().equals(pod)
                && (isReplica() || use(Role.REPLICA_SOURCE).isPresent());
        if (promotingByToken() || follows) {
            return Role.REPLICA_SOURCE;
        }
        return bootstrapping() ? Role.RECOVERY : Role.ARCHIVE;
    }

    /**
     * Whether this Pod has a server to stream from when the archive ends.
     *
     * @deprecated The plugin no longer uses it, since it now tries to fetch every file that it is asked for.
     */
    @Deprecated
    public boolean canStream(String pod) {
        boolean promoting = text("/status/targetPrimary").equals(pod) && !isReplica();
        boolean hasExternalServer = isReplica()
                && !external("/spec/replica/source")
                        .path("connectionParameters")
                        .isEmpty();
        return !bootstrapping() && !promoting && (!currentPrimary().equals(pod) || hasExternalServer);
    }

    public Target target() {
        String at = "/spec/bootstrap/recovery/recoveryTarget/";
        return new Target(
                text(at + "backupID"),
                text(at + "targetTime"),
                text(at + "targetLSN"),
                text(at + "targetTLI"),
                text(at + "targetXID"),
                text(at + "targetName"),
                tree.at(at + "targetImmediate").asBoolean(false));
    }

    public List<String> tablespaces() {
        return tree.at("/spec/tablespaces")
                .valueStream()
                .map(space -> space.path("name").asString(""))
                .toList();
    }

    /**
     * PostgreSQL's major version, from the image catalog or the image's tag. CloudNativePG requires a tag to begin with
     * the version.
     */
    public Optional<String> majorVersion() {
        Matcher tag = Pattern.compile("[^@]*:(\\d+)[^:/@]*(@.*)?").matcher(text("/spec/imageName"));
        return Stream.of(
                        text("/spec/imageCatalogRef/major"),
                        tag.matches() ? tag.group(1) : "",
                        text("/status/pgDataImageInfo/majorVersion"))
                .filter(major -> !major.isEmpty())
                .findFirst();
    }
}
