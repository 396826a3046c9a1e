package dev.rekindle.kube.model.internal;

import static java.util.stream.Collectors.toSet;

import dev.rekindle.kube.model.Text;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The five fields of a cron expression. */
public record CronFields(Values minutes, Values hours, Values days, Values months, Values weekdays) {
    private static final List<String> MONTHS =
            List.of("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec");
    private static final List<String> WEEKDAYS = List.of("sun", "mon", "tue", "wed", "thu", "fri", "sat");
    private static final Pattern ITEM =
            Pattern.compile("(?:[*?]|(?<start>\\+?\\w+)(?:-(?<end>\\+?\\w+))?)?(?:/\\+?(?<step>\\d{1,18}))?");
    /**
     * Sunday may be written as 7, and may end a range such as sat-sun. A CronJob refuses both, but released versions of
     * Rekindle accept them.
     */
    private static final int SECOND_SUNDAY = 7;

    /** The values that one field allows. The field is a wildcard if it is * or ?, with no step other than 1. */
    public record Values(Set<Integer> allowed, boolean wildcard) {}

    private record Field(String name, int first, int last, List<String> names) {
        Values read(String text) {
            List<Values> items = Stream.of(text.split(",", -1))
                    .filter(item -> !item.isEmpty())
                    .map(this::item)
                    .toList();
            if (items.isEmpty()) {
                throw invalid(text);
            }
            return new Values(
                    items.stream().flatMap(item -> item.allowed().stream()).collect(toSet()),
                    items.stream().anyMatch(Values::wildcard));
        }

        private Values item(String text) {
            Matcher item = ITEM.matcher(text);
            if (!item.matches()) {
                throw invalid(text);
            }
            String startText = item.group("start");
            String endText = item.group("end");
            String stepText = item.group("step");
            boolean isWeekday = names.equals(WEEKDAYS);
            boolean openEnded = endText == null && (startText == null || stepText != null);
            long step = stepText == null ? 1 : Long.parseLong(stepText);
            int start = startText == null ? first : value(startText);
            int end = openEnded ? last : endText == null ? start : value(endText);
            int from = isWeekday && openEnded ? start % SECOND_SUNDAY : start;
            int to = isWeekday && from > 0 && "sun".equalsIgnoreCase(endText) ? SECOND_SUNDAY : end;
            if (step == 0 || from < first || from > to || to > (isWeekday ? SECOND_SUNDAY : last)) {
                throw invalid(text);
            }
            return new Values(
                    IntStream.rangeClosed(from, to)
                            .filter(value -> (value - from) % step == 0)
                            .mapToObj(value -> isWeekday ? value % SECOND_SUNDAY : value)
                            .collect(toSet()),
                    startText == null && step == 1);
        }

        private int value(String text) {
            int named = names.indexOf(text.toLowerCase(Locale.ROOT));
            if (named < 0 && !text.matches("\\+?\\d{1,9}")) {
                throw invalid(text);
            }
            return named < 0 ? Integer.parseInt(text) : first + named;
        }

        private IllegalArgumentException invalid(String text) {
            return new IllegalArgumentException(
                    "its %s is %s, which is not a value, rising range or step within %d to %d"
                            .formatted(name, Text.shorten(text, 20), first, last));
        }
    }

    static CronFields parse(String text) {
        String[] fields = text.strip().split("\\s+", -1);
        if (fields.length != 5) {
            throw new IllegalArgumentException("it does not have five fields");
        }
        return new CronFields(
                new Field("minute", 0, 59, List.of()).read(fields[0]),
                new Field("hour", 0, 23, List.of()).read(fields[1]),
                new Field("day of the month", 1, 31, List.of()).read(fields[2]),
                new Field("month", 1, 12, MONTHS).read(fields[3]),
                new Field("day of the week", 0, 6, WEEKDAYS).read(fields[4]));
    }

    Stream<Instant> runsOn(LocalDate day, ZoneId zone) {
        if (!matches(day)) {
            return Stream.of();
        }
        return hours.allowed().stream().flatMap(hour -> timesIn(day, hour)).flatMap(time -> instants(time, zone));
    }

    private Stream<LocalDateTime> timesIn(LocalDate day, int hour) {
        return minutes.allowed().stream().map(minute -> day.atTime(hour, minute));
    }

    /**
     * As in cron, when both the day of the month and the day of the week are restricted, a day that matches either one
     * matches.
     */
    private boolean matches(LocalDate day) {
        boolean ofMonth = days.allowed().contains(day.getDayOfMonth());
        boolean ofWeek = weekdays.allowed().contains(day.getDayOfWeek().getValue() % SECOND_SUNDAY);
        boolean bothMustMatch = days.wildcard() || weekdays.wildcard();
        return months.allowed().contains(day.getMonthValue())
                && (bothMustMatch ? (ofMonth && ofWeek) : (ofMonth || ofWeek));
    }

    /**
     * Converts a local time to instants, which matters on a day when the clocks change. An expression that runs every
     * hour follows elapsed time. A run at a set hour happens once: late by the gap if its time is skipped, and at the
     * first occurrence if its time is repeated.
     */
    private Stream<Instant> instants(LocalDateTime time, ZoneId zone) {
        return hours.allowed().size() == 24
                ? zone.getRules().getValidOffsets(time).stream().map(time::toInstant)
                : Stream.of(time.atZone(zone).toInstant());
    }
}
