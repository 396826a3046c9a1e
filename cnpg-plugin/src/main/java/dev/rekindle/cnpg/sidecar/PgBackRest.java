package dev.rekindle.cnpg.sidecar;

import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.cnpg.plan.ArchiveCheck;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.Commands;
import dev.rekindle.cnpg.plan.Exit;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.kube.model.Meta;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** pgBackRest, set up for one stanza of one Archive. */
record PgBackRest(Archive archive, Commands commands, CommandRunner runner) {
    private static final Logger LOG = LoggerFactory.getLogger(PgBackRest.class);

    /**
     * A new Cluster's first WAL file and its first backup both create the stanza. They take turns, because pgBackRest
     * fails a command that finds another's lock.
     */
    private static final ReentrantLock STANZA_CREATION = new ReentrantLock();

    ArchiveConfiguration configuration() {
        return commands.configuration();
    }

    /** Refuses if the Archive's settings for this work have a mistake. */
    PgBackRest fitFor(ArchiveCheck.Work work) {
        ArchiveCheck.objectionTo(work, archive).ifPresent(objection -> {
            throw PluginException.refusal(objection);
        });
        return this;
    }

    Exit run(String command, List<String> arguments) throws IOException, InterruptedException {
        return runner.run(command, arguments);
    }

    List<Exit> runAll(String command, List<List<String>> lines) throws IOException, InterruptedException {
        return runner.runAll(command, lines);
    }

    /** Reads the catalog of the repositories that answer. */
    Catalog catalog() throws IOException, InterruptedException {
        return Catalog.parse(run("info", commands.info()).orThrow());
    }

    /** Reads the catalog, and fails unless every repository answered. Use it to conclude that something is absent. */
    Catalog catalogOfAllRepositories() throws IOException, InterruptedException {
        Catalog catalog = catalog();
        if (!catalog.outages().isEmpty()) {
            throw unreadable(catalog);
        }
        return catalog;
    }

    /** The error for a catalog in which some repository did not answer. */
    PluginException unreadable(Catalog catalog) {
        return new PluginException(
                PluginException.Code.UNAVAILABLE,
                "The %s cannot be read. Check the endpoint, the credentials, the CA and the encryption key. pgBackRest said:\n%s"
                        .formatted(this, runner.mask(String.join("\n", catalog.outages()))));
    }

    /** Creates the stanza in every repository that lacks it. */
    void createStanzaIfMissing() throws IOException, InterruptedException {
        STANZA_CREATION.lockInterruptibly();
        try {
            if (catalog().incomplete()) {
                run("stanza-create", commands.createStanza()).orThrow();
                LOG.info("Created the {}", this);
            }
        } finally {
            STANZA_CREATION.unlock();
        }
    }

    @Override
    public String toString() {
        return "stanza %s of Archive %s".formatted(commands.stanza(), Meta.name(archive));
    }
}
