package dev.rekindle.kube.model.internal;

import static java.util.Comparator.comparingInt;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Suggests what a misspelt name was meant to be. */
public final class Spelling {
    private Spelling() {}

    /** The known name that is closest to the given name, if any is within so many edits. */
    public static Optional<String> closest(String name, Collection<String> known, int maxEdits) {
        return known.stream()
                .filter(candidate -> name.length() < 80 && distance(name, candidate) <= maxEdits)
                .min(comparingInt(candidate -> distance(name, candidate)));
    }

    /** The known names that are nearest to the given name, the nearest first. Of equally near names, the later comes first. */
    public static List<String> nearest(String name, Collection<String> known, int most) {
        return known.stream()
                .distinct()
                .map(candidate -> Map.entry(distance(name, candidate), candidate))
                .sorted(Map.Entry.<Integer, String>comparingByKey()
                        .thenComparing(
                                Map.Entry.<Integer, String>comparingByValue().reversed()))
                .limit(most)
                .map(Map.Entry::getValue)
                .toList();
    }

    /** The Levenshtein distance, ignoring case. */
    private static int distance(String one, String other) {
        int[] row = IntStream.rangeClosed(0, other.length()).toArray();
        for (int i = 0; i < one.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < other.length(); j++) {
                int replaced = diagonal + (one.regionMatches(true, i, other, j, 1) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replaced, Math.min(row[j], diagonal) + 1);
            }
        }
        return row[other.length()];
    }
}
