package dev.rekindle.api.restore.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.ChosenBackup;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The value of {@code restoreTime} or {@code restorePointInTime}. */
public sealed interface RestoreTime {

    String LATEST = "latest";

    /** RFC 3339, or a timestamp as PostgreSQL prints it. The seconds and the zone may be missing. */
    Pattern NUMERIC = Pattern.compile(
            "(?<date>\\d{4}-\\d\\d-\\d\\d)[T ](?<time>\\d\\d:\\d\\d(?::\\d\\d(?:\\.\\d{1,9})?)?) ?(?<zone>[A-Z]{1,5}|[-+][\\d:]{2,8})?",
            Pattern.CASE_INSENSITIVE);

    /** The spelling of KubeBlocks' command line. */
    DateTimeFormatter SPELLED_OUT = DateTimeFormatter.ofPattern("MMM dd,uuuu HH:mm:ss 'UTC'xx", Locale.US)
            .withResolverStyle(ResolverStyle.STRICT);

    /** No time was given. */
    record None() implements RestoreTime {}

    /** The end of the newest window. */
    record Latest() implements RestoreTime {}

    record At(Instant given) implements RestoreTime {

        /** Scripts are told whole seconds. Rounding down never takes in a commit that came after the given time. */
        public Instant second() {
            return given.truncatedTo(ChronoUnit.SECONDS);
        }
    }

    /** The time at which replay stops, if the text itself says that. */
    default Optional<Instant> moment() {
        return this instanceof At at ? Optional.of(at.second()) : Optional.empty();
    }

    /** The warning of a plan whose replay stops before the fraction of a second that was given. */
    default Optional<String> rounding() {
        return this instanceof At at && !at.given().equals(at.second())
                ? Optional.of(
                        "Replay works in whole seconds, so it stops at %s. Commits between that time and %s are left out."
                                .formatted(at.second(), at.given()))
                : Optional.empty();
    }

    /** Reads the text of a field. The field's name is for the refusal. */
    static Verdict<RestoreTime> parse(String field, @Nullable String given) {
        String text = requireNonNullElse(given, "").strip();
        if (text.isEmpty() || text.equalsIgnoreCase(LATEST)) {
            return Verdict.go(text.isEmpty() ? new None() : new Latest());
        }
        Matcher parts = NUMERIC.matcher(text);
        try {
            return parts.matches()
                    ? ofParts(field, parts)
                    : at(OffsetDateTime.parse(text, SPELLED_OUT).toInstant());
        } catch (DateTimeException e) {
            return Verdict.refuse(
                    Reason.InvalidSpec,
                    "%s \"%.100s\" is not a valid date and time. Write latest, or a time like 2026-03-05T14:30:00Z or 2026-03-05 14:30:00+08."
                            .formatted(field, text));
        }
    }

    private static Verdict<RestoreTime> at(Instant moment) {
        if (!isStorable(moment)) {
            throw new DateTimeException("The year has more than four digits.");
        }
        return Verdict.go(new At(moment));
    }

    /** Whether the API server takes the times, which it does if their years have four digits in UTC. */
    static boolean isStorable(@Nullable Instant... times) {
        return Stream.of(times)
                .allMatch(time ->
                        time == null || Character.isDigit(time.toString().charAt(0)));
    }

    private static Verdict<RestoreTime> ofParts(String field, Matcher parts) {
        LocalDateTime local = LocalDateTime.parse(parts.group("date") + "T" + parts.group("time"));
        String zone = requireNonNullElse(parts.group("zone"), "")
                .toUpperCase(Locale.ROOT)
                .replaceAll("^(UTC|GMT)$", "Z");
        if (zone.matches("Z|[-+].*")) {
            return at(local.toInstant(ZoneOffset.of(zone)));
        }
        String fault = zone.isEmpty()
                ? "has no time zone"
                : "names its time zone by an abbreviation, which can stand for several zones";
        return Verdict.refuse(
                Reason.InvalidSpec,
                "%s \"%s\" %s, and a guess could be hours off. End it with Z for UTC, or with an offset such as +01:00."
                        .formatted(field, parts.group(), fault));
    }

    /** The time at which a planned Restore's replay stops. It is empty if nothing is replayed. */
    static Optional<Instant> of(Restore restore) {
        String text = Optional.ofNullable(restore.status().plan())
                .map(RestorePlan::choice)
                .map(ChosenBackup::restoreTime)
                .orElse(restore.getSpec().restoreTime());
        return momentIn(text);
    }

    /** The moment that a text gives. It is empty for no time, for {@code latest}, and for a text that is not valid. */
    static Optional<Instant> momentIn(@Nullable String text) {
        return parse("", text) instanceof Verdict.Go<RestoreTime> time
                ? time.value().moment()
                : Optional.empty();
    }
}
