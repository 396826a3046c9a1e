package dev.rekindle.cnpg.sidecar;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.kube.model.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;

/**
 * Upgrades the stanza after an in-place major upgrade, so that archiving goes on. pgBackRest would hand a stanza to any
 * database that asks, and so cut off the stanza's own. The plugin therefore wants proof that this database succeeded
 * the stanza's: a record on the data volume, beside the data directory that the upgrade replaces.
 */
record StanzaUpgrade(Layout layout) {
    private static final Logger LOG = LoggerFactory.getLogger(StanzaUpgrade.class);

    /**
     * The record of the database that last archived from this volume.
     *
     * @param stanza the digest of the stanza's name and repositories
     */
    record Archived(String stanza, Database database) {
        boolean precedes(Archived later) {
            return stanza.equals(later.stanza) && database.version() < later.database.version();
        }
    }

    void runIfDue(PgBackRest stanza) throws IOException, InterruptedException {
        Optional<Archived> now = current(stanza);
        Optional<Archived> before =
                recorded().filter(last -> now.filter(last::precedes).isPresent());
        if (before.isEmpty()
                || stanza.configuration().stanzaCreation() == ArchiveConfiguration.StanzaCreation.Disabled) {
            return;
        }
        Database successor = now.orElseThrow().database();
        // An upgrade that was cut off has left the successor in some of the repositories.
        List<String> ours = List.of(before.orElseThrow().database().systemId(), successor.systemId());
        Set<String> holders = stanza.catalogOfAllRepositories().currentSystemIds();
        if (!holders.isEmpty() && ours.containsAll(holders)) {
            stanza.run("stanza-upgrade", stanza.commands().upgradeStanza()).orThrow();
            LOG.info("Upgraded the {} to PostgreSQL {}. Take a full backup now", stanza, successor.version());
            recordArchiving(stanza);
        }
    }

    /**
     * Records that the stanza has accepted this database. A full volume must still archive, so a failure is only
     * logged.
     */
    void recordArchiving(PgBackRest stanza) {
        try {
            Optional<Archived> now = current(stanza);
            if (now.isPresent() && !now.equals(recorded())) {
                Files.writeString(file(), Json.write(now.orElseThrow()));
            }
        } catch (IOException failure) {
            LOG.warn(
                    "{} cannot be written, so a major upgrade would stop archiving: {}",
                    file(),
                    Text.describe(failure));
        }
    }

    private Optional<Archived> current(PgBackRest stanza) throws IOException {
        return Database.in(layout.dataDirectory())
                .map(database -> new Archived(stanza.commands().identity(), database));
    }

    /** A record that is missing or damaged proves nothing. The next stored WAL file replaces it. */
    private Optional<Archived> recorded() {
        try {
            return Optional.of(Json.MAPPER.readValue(file(), Archived.class));
        } catch (JacksonException unreadable) {
            return Optional.empty();
        }
    }

    private Path file() {
        return layout.dataDirectory().resolveSibling(".rekindle-archived");
    }
}
