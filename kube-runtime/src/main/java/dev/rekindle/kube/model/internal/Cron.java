package dev.rekindle.kube.model.internal;

import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Meta;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A cron expression, with the meaning that a Kubernetes CronJob gives it. Java's cron libraries differ from a CronJob
 * in which days they match and in what they refuse, so the few rules are implemented here.
 */
public sealed interface Cron {
    Map<String, String> NICKNAMES = Map.of(
            "@hourly",
            "0 * * * *",
            "@daily",
            "0 0 * * *",
            "@midnight",
            "0 0 * * *",
            "@weekly",
            "0 0 * * 0",
            "@monthly",
            "0 0 1 * *",
            "@yearly",
            "0 0 1 1 *",
            "@annually",
            "0 0 1 1 *");
    Pattern ZONED = Pattern.compile("(?:CRON_)?TZ=(\\S*)\\s*(.*)", Pattern.DOTALL);
    String EVERY = "@every ";

    /** Returns the first run after {@code now}. An {@code @every} expression counts from the last run. */
    Optional<Instant> next(Instant last, Instant now);

    /** Returns the newest run that is after the last run and not after {@code now}. */
    Optional<Instant> due(Instant last, Instant now);

    /** Parses an expression, or throws an IllegalArgumentException whose message tells the user what is wrong. */
    static Cron parse(String expression) {
        String text = withoutZone(expression);
        ZoneId zone = zone(expression);
        if (text.startsWith(EVERY)) {
            return new Every(GoDuration.parse(text.substring(EVERY.length()))
                    .map(period -> Math.max(1, period.toSeconds()))
                    .orElseThrow(() -> new IllegalArgumentException("@every needs a duration such as 1h30m")));
        }
        return new ByCalendar(
                zone,
                Stream.of(NICKNAMES.getOrDefault(text, text).split("\\|\\|", -1))
                        .map(CronFields::parse)
                        .toList());
    }

    static String withoutZone(String expression) {
        Matcher zoned = ZONED.matcher(expression.strip());
        return zoned.matches() ? zoned.group(2) : expression.strip();
    }

    private static ZoneId zone(String expression) {
        Matcher zoned = ZONED.matcher(expression.strip());
        try {
            return zoned.matches() && !Set.of("", "Local").contains(zoned.group(1))
                    ? ZoneId.of(zoned.group(1), Map.of("EST", "-05:00", "MST", "-07:00", "HST", "-10:00"))
                    : ZoneOffset.UTC;
        } catch (DateTimeException unknown) {
            throw new IllegalArgumentException("its time zone is not an IANA name such as Europe/Berlin", unknown);
        }
    }

    /** An {@code @every} expression, which runs at a fixed interval. */
    record Every(long seconds) implements Cron {
        @Override
        public Optional<Instant> next(Instant last, Instant now) {
            return Optional.of(Meta.after(due(last, now).orElse(last), seconds));
        }

        @Override
        public Optional<Instant> due(Instant last, Instant now) {
            long runs = Duration.between(last, now).toSeconds() / seconds;
            return runs > 0 ? Optional.of(last.plusSeconds(runs * seconds)) : Optional.empty();
        }
    }

    /**
     * An expression of five fields, or several joined by {@code ||}. It runs whenever any of them matches the zone's
     * local time.
     */
    record ByCalendar(ZoneId zone, List<CronFields> alternatives) implements Cron {
        /** Eight years is the longest time between two occurrences of 29 February. */
        private static final int DAYS_SEARCHED = 8 * 366;

        @Override
        public Optional<Instant> next(Instant last, Instant now) {
            return Stream.iterate(LocalDate.ofInstant(now, zone), day -> day.plusDays(1))
                    .limit(DAYS_SEARCHED)
                    .flatMap(day -> firstRunAfter(now, day).stream())
                    .findFirst();
        }

        @Override
        public Optional<Instant> due(Instant last, Instant now) {
            return Stream.iterate(LocalDate.ofInstant(now, zone), day -> day.minusDays(1))
                    .limit(DAYS_SEARCHED)
                    .flatMap(day -> lastRunUpTo(now, day).stream())
                    .findFirst()
                    .filter(last::isBefore);
        }

        private Optional<Instant> firstRunAfter(Instant time, LocalDate day) {
            return runsOn(day).filter(time::isBefore).min(Instant::compareTo);
        }

        private Optional<Instant> lastRunUpTo(Instant time, LocalDate day) {
            return runsOn(day).filter(run -> !run.isAfter(time)).max(Instant::compareTo);
        }

        private Stream<Instant> runsOn(LocalDate day) {
            return alternatives.stream().flatMap(fields -> fields.runsOn(day, zone));
        }
    }
}
