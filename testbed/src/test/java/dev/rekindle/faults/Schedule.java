package dev.rekindle.faults;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * All that decides one run. The seed orders the steps.
 *
 * @param faults each strikes at the first step that it fits, from the given one on
 */
record Schedule(Flow flow, long seed, List<Strike> faults) {
    record Strike(Fault fault, int step) {
        @Override
        public String toString() {
            return fault + "@" + step;
        }
    }

    /** Two to six faults, two thirds of them harmless, so that most runs go far. */
    static Schedule mixed(Flow flow, long seed, int steps) {
        SplittableRandom random = new SplittableRandom(~seed);
        List<Fault> harmless = Stream.of(Fault.values()).filter(Fault::harmless).toList();
        return new Schedule(
                flow,
                seed,
                Stream.generate(() -> random.nextInt(3) > 0 ? harmless : List.of(Fault.values()))
                        .map(from -> new Strike(from.get(random.nextInt(from.size())), random.nextInt(steps)))
                        .limit(random.nextInt(2, 7))
                        .toList());
    }

    /** What {@link #toString} wrote. */
    static Schedule parse(String text) {
        String[] parts = text.split(":");
        return new Schedule(
                Flow.valueOf(parts[0]),
                Long.parseLong(parts[1]),
                Stream.of(parts)
                        .skip(2)
                        .map(part -> part.split("@"))
                        .map(strike -> new Strike(Fault.valueOf(strike[0]), Integer.parseInt(strike[1])))
                        .toList());
    }

    @Override
    public String toString() {
        return Stream.concat(Stream.of(flow, seed), faults.stream())
                .map(Object::toString)
                .collect(joining(":"));
    }
}
