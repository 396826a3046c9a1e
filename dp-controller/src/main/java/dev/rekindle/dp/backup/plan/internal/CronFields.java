package dev.rekindle.dp.backup.plan.internal;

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
    private static final Pattern ITEM = Pattern.compile("(?:[*?]|(\\+?\\w+)(?:-(\\+?\\w+))?)?(?:/\\+?(\\d{1,18}))?");
    /** Sunday is also 7, and ends a range such as sat-sun. A CronJob refuses both, but Rekindle has always taken them. */
    private static final int SECOND_SUNDAY = 7;

    /** What one field allows. It is a wildcard if it is * or ?, with no step but 1. */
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
            boolean weekly = names.equals(WEEKDAYS);
            boolean open = item.group(2) == null && (item.group(1) == null || item.group(3) != null);
            long step = item.group(3) == null ? 1 : Long.parseLong(item.group(3));
            int start = item.group(1) == null ? first : value(item.group(1));
            int end = open ? last : item.group(2) == null ? start : value(item.group(2));
            int from = weekly && open ? start % SECOND_SUNDAY : start;
            int to = weekly && from > 0 && "sun".equalsIgnoreCase(item.group(2)) ? SECOND_SUNDAY : end;
            if (step == 0 || from < first || from > to || to > (weekly ? SECOND_SUNDAY : last)) {
                throw invalid(text);
            }
            return new Values(
                    IntStream.rangeClosed(from, to)
                            .filter(value -> (value - from) % step == 0)
                            .mapToObj(value -> weekly ? value % SECOND_SUNDAY : value)
                            .collect(toSet()),
                    item.group(1) == null && step == 1);
        }

        private int value(String text) {
            int named = names.indexOf(text.toLowerCase(Locale.ROOT));
            if (named < 0 && !text.matches("\\+?\\d{1,9}")) {
                throw invalid(text);
            }
            return named < 0 ? Integer.parseInt(text) : first + named;
        }

        private IllegalArgumentException invalid(String text) {
            return new IllegalArgumentException("its %s is %s, which is no value, rising range or step within %d to %d"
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
        return matches(day)
                ? hours.allowed().stream()
                        .flatMap(hour ->
                                minutes.allowed().stream().flatMap(minute -> instants(day.atTime(hour, minute), zone)))
                : Stream.of();
    }

    /** If both day fields are restricted, either will do. */
    private boolean matches(LocalDate day) {
        boolean ofMonth = days.allowed().contains(day.getDayOfMonth());
        boolean ofWeek = weekdays.allowed().contains(day.getDayOfWeek().getValue() % SECOND_SUNDAY);
        boolean ofBoth = days.wildcard() || weekdays.wildcard();
        return months.allowed().contains(day.getMonthValue()) && (ofBoth ? (ofMonth && ofWeek) : (ofMonth || ofWeek));
    }

    /**
     * A run of every hour follows elapsed time. A run at a set hour happens once on a day when the clocks change: late
     * by the gap if its time is skipped, and at the first occurrence if its time is repeated.
     */
    private Stream<Instant> instants(LocalDateTime time, ZoneId zone) {
        return hours.allowed().size() == 24
                ? zone.getRules().getValidOffsets(time).stream().map(time::toInstant)
                : Stream.of(time.atZone(zone).toInstant());
    }
}
