package dev.rekindle.web.view.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparing;

import dev.rekindle.api.drill.DrillRun;
import dev.rekindle.dp.plan.internal.Sizes;
import dev.rekindle.dp.protection.internal.DrillSummary;
import dev.rekindle.dp.protection.internal.Protection;
import dev.rekindle.kube.model.GoDuration;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The words for a {@link Protection}'s figures, which the page and the command line share. A figure that is not known is "-". */
public record ProtectionText(Protection of) {

    /** Follows a window or a Backup of a history that a Rollback has left behind. */
    public static final String ABANDONED = " (abandoned history)";

    /** The age of the newest data that can be restored, in its two largest units. */
    public String age() {
        Long seconds = of.dataAgeSeconds();
        if (seconds == null) {
            return "-";
        }
        Duration age = Duration.ofSeconds(seconds);
        if (age.toDays() > 0) {
            return "%dd%dh".formatted(age.toDays(), age.toHoursPart());
        }
        return age.toHours() > 0
                ? "%dh%dm".formatted(age.toHours(), age.toMinutesPart())
                : GoDuration.between(Instant.EPOCH, Instant.EPOCH.plus(age));
    }

    /** When a drill last passed, and how long its restore took. */
    public String lastProof() {
        return Optional.ofNullable(of.lastProof())
                .map(run -> "%s, restored in %s%s"
                        .formatted(run.completionTime(), recovery(run), run.checked() ? "" : ", unchecked"))
                .orElse("-");
    }

    public static String recovery(DrillRun run) {
        return Optional.ofNullable(run.recoverySeconds())
                .map(seconds -> GoDuration.between(Instant.EPOCH, Instant.EPOCH.plusSeconds(seconds)))
                .orElse("-");
    }

    /** The drill's name, with its namespace if that is not the database's, and what is unusual about it. */
    public String nameOf(DrillSummary drill) {
        return (drill.namespace().equals(of.namespace()) ? "" : drill.namespace() + "/")
                + drill.name()
                + (drill.suspended() ? " (suspended)" : "")
                + (drill.overdue() ? " (overdue)" : "");
    }

    public String nextRun() {
        return Objects.toString(of.nextRun(), "-");
    }

    public String stored() {
        return size(of.storedBytes());
    }

    public String lastBackup() {
        return Optional.ofNullable(of.lastBackup())
                .map(last -> "%s, %s%s"
                        .formatted(last.name(), last.endedAt(), last.bytes() == null ? "" : ", " + size(last.bytes())))
                .orElse("-");
    }

    public static String size(@Nullable Long bytes) {
        return bytes == null ? "-" : Sizes.text(bytes);
    }

    /** The windows, newest first. */
    public List<String> windows() {
        return of.windows().stream()
                .sorted(comparing(Protection.DatabaseWindow::end).reversed())
                .map(window -> window.start() + " to " + window.end()
                        + (window.databaseId() == null ? "" : " (database " + window.databaseId() + ")")
                        + (window.abandoned() ? ABANDONED : ""))
                .toList();
    }

    public String kind() {
        return of.kind().equals(Protection.CLUSTER) ? "CloudNativePG Cluster" : "Policy";
    }

    /** The path of the page on which a moment is picked. A policy's name is any text that a Backup holds. */
    public String link() {
        return "/backups/%s/%s/%s"
                .formatted(
                        of.kind().equals(Protection.CLUSTER) ? "clusters" : "policies",
                        of.namespace(),
                        URLEncoder.encode(of.name(), UTF_8).replace("+", "%20"));
    }
}
