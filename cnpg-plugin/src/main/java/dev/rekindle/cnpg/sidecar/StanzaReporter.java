package dev.rekindle.cnpg.sidecar;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.model.Text;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps Kubernetes up to date with the stanza that the Cluster archives to: the stanza's status, and the Backup objects.
 * It works in the background, one report at a time, so that no WAL file or backup waits for it or fails with it.
 */
final class StanzaReporter {
    static final Duration INTERVAL = Duration.ofMinutes(5);

    /** PostgreSQL repeats a failed archive_command every second, and one write in this time is enough to say so. */
    private static final Duration REPEATED_FAILURE_INTERVAL = Duration.ofMinutes(1);

    private static final Logger LOG = LoggerFactory.getLogger(StanzaReporter.class);

    private final KubeApi api;
    private final StanzaResolver stanzas;
    private final Layout layout;
    private final Executor threads;
    private final StanzaSurvey survey;
    private final ExpiredBackups expiredBackups;

    // The object's lock guards the following fields.
    private @Nullable PostgresCluster cluster;
    private StanzaStatus.@Nullable Failure unwrittenFailure;
    private Instant archivingFailureNoted = Instant.EPOCH;
    private boolean archivingWorks;
    private boolean surveyDue;
    private boolean reporting;

    StanzaReporter(KubeApi api, StanzaResolver stanzas, Layout layout, WalArchiver archiver, Executor threads) {
        this.api = api;
        this.stanzas = stanzas;
        this.layout = layout;
        this.threads = threads;
        this.survey = new StanzaSurvey(layout, archiver);
        this.expiredBackups = new ExpiredBackups(api);
    }

    /** Notes the Cluster of a call. The sidecar learns of a new primary or a new stanza in no other way. */
    synchronized void observe(PostgresCluster current) {
        cluster = current;
    }

    /** Reports the first WAL segment, and the first after a failure, at once. The others wait for the next interval. */
    synchronized void segmentArchived() {
        if (!archivingWorks) {
            archivingWorks = true;
            refresh();
        }
    }

    synchronized void archivingFailed(Throwable error) {
        archivingWorks = false;
        if (Instant.now().isAfter(archivingFailureNoted.plus(REPEATED_FAILURE_INTERVAL))) {
            archivingFailureNoted = Instant.now();
            unwrittenFailure = failure(StanzaStatus.Work.Archiving, error);
            startReporting();
        }
    }

    synchronized void backupFailed(Throwable error) {
        unwrittenFailure = failure(StanzaStatus.Work.Backup, error);
        startReporting();
    }

    /** A backup that failed can have changed the repository too, so call this whatever the result. */
    void backupEnded() {
        survey.forgetListings();
        refresh();
    }

    /** Reads the repositories again, if this Pod is the primary. */
    synchronized void refresh() {
        surveyDue = true;
        startReporting();
    }

    private void startReporting() {
        if (!reporting && cluster != null) {
            reporting = true;
            threads.execute(this::reportWhileDue);
        }
    }

    /** The work that one report does. */
    private record Due(PostgresCluster cluster, StanzaStatus.@Nullable Failure failure, boolean survey) {}

    private synchronized Optional<Due> takeDue() {
        reporting = surveyDue || unwrittenFailure != null;
        Due due = new Due(requireNonNull(cluster), unwrittenFailure, surveyDue);
        unwrittenFailure = null;
        surveyDue = false;
        return Optional.of(due).filter(any -> reporting);
    }

    /** Ends the reports for now, and keeps the failure for the next one unless a newer failure has come. */
    private synchronized void postpone(Due due) {
        reporting = false;
        unwrittenFailure = unwrittenFailure == null ? due.failure() : unwrittenFailure;
    }

    private void reportWhileDue() {
        for (Optional<Due> due = takeDue(); due.isPresent(); due = takeDue()) {
            try {
                report(due.orElseThrow());
            } catch (IOException | InterruptedException | RuntimeException error) {
                LOG.warn(
                        "The stanza's status and the Backup objects stay as they are until the next try: {}",
                        Text.describe(error));
                postpone(due.orElseThrow());
                return;
            }
        }
    }

    private void report(Due due) throws IOException, InterruptedException {
        Optional<PostgresCluster.Use> use = due.cluster().use(PostgresCluster.Role.ARCHIVE);
        boolean surveys = due.survey() && due.cluster().currentPrimary().equals(layout.pod());
        if (use.isEmpty() || (due.failure() == null && !surveys)) {
            return;
        }
        StatusWriter writer = writerFor(due.cluster(), use.orElseThrow());
        if (due.failure() != null) {
            BlockingCalls.await(writer.write(due.failure()));
        }
        if (surveys) {
            survey(due.cluster(), use.orElseThrow(), writer);
        }
    }

    private void survey(PostgresCluster current, PostgresCluster.Use use, StatusWriter writer)
            throws IOException, InterruptedException {
        PgBackRest stanza;
        Optional<StanzaSurvey.Findings> findings;
        try {
            stanza = stanzas.resolve(current, use);
            findings = survey.of(current, stanza);
        } catch (PluginException | IOException error) {
            BlockingCalls.await(writer.write(failure(StanzaStatus.Work.Reading, error)));
            return;
        }
        if (findings.isPresent()) {
            BlockingCalls.await(writer.write(findings.orElseThrow(), now()));
            expiredBackups.delete(current, stanza, findings.orElseThrow().backups());
        }
    }

    /** The Archive is read here, and not through the resolver, so that an Archive that is unusable gets a status too. */
    private StatusWriter writerFor(PostgresCluster current, PostgresCluster.Use use) {
        ObjectKey key = new ObjectKey(layout.namespace(), use.archive());
        Archive archive = BlockingCalls.await(api.get(Kind.ARCHIVE, key))
                .orElseThrow(() -> PluginException.refusal("Archive %s does not exist.".formatted(key)));
        return new StatusWriter(
                api,
                current,
                archive,
                current.stanza(use, archive.configuration().stanza()));
    }

    private static StanzaStatus.Failure failure(StanzaStatus.Work work, Throwable error) {
        // The plugin's own messages end with pgBackRest's error, which Text.describe could cut off.
        String message = error instanceof PluginException ? String.valueOf(error.getMessage()) : Text.describe(error);
        return new StanzaStatus.Failure(work, now(), Text.shorten(message, 2500));
    }

    private static Instant now() {
        return Instant.now().truncatedTo(ChronoUnit.SECONDS);
    }
}
